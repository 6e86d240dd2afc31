"""The guide's complete check, run as it is printed: ends, search, shrinking and overlap."""

import re

import pytest

from labengine.judge.judge import judge
from labkit import paths

DRAIN = """
def drain(sqs, url, handle):
    for _ in range({rounds}):
        reply = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=1)
        for message in reply{messages}:
            {first}
            {second}
        if "Messages" not in reply:
            return
"""
HANDLE = 'handle(message["Body"])'
DELETE = 'sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])'
RIGHT = {"rounds": 9999, "messages": '.get("Messages", [])', "first": HANDLE, "second": DELETE}


@pytest.fixture(scope="module")
def verdict():
    guide = (paths.course() / "docs" / "writing-an-exercise.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], names := {})
    return lambda seed=0, jobs=1, **changes: judge(
        names["drain"], DRAIN.format(**RIGHT | changes), seed, jobs=jobs
    )


def test_a_right_answer_is_played_at_every_end_and_every_moment(verdict):
    passed = verdict(jobs=3)
    assert passed.passed
    # Two receives, two calls and two deletes, with a crash before each and after the last.
    assert [outcome.plays for outcome in passed.outcomes] == [1 + 7, 1 + 1, 1 + 5]
    assert "mocha" in passed.decisive.picture.text


def test_a_common_mistake_fails_in_the_first_play(verdict):
    [outcome] = verdict(first=DELETE, second=HANDLE).outcomes
    assert (outcome.anomaly, outcome.plays) == ("Deleted too early", 1)


@pytest.mark.parametrize(("seed", "jobs"), [(0, 1), (1, 3)])
def test_a_failure_among_many_texts_is_shrunk_to_one_and_says_why(verdict, seed, jobs):
    lowered = 'handle(message["Body"].replace("Tea", "tea "))'
    outcome = verdict(seed, jobs, first=lowered).decisive
    assert (outcome.scenario, outcome.anomaly) == ("any text", "Wrong argument")
    assert outcome.story.endswith("\n\nTwo texts can differ only in the case of a letter.")
    assert outcome.picture.text.startswith("order Tea in orders")


def test_a_cap_is_found_at_the_largest_count(verdict):
    outcome = verdict(rounds=10).decisive
    assert outcome.anomaly == "Left behind"
    assert outcome.story.startswith("`order 100` was waiting") and "101 of them" in outcome.story
