"""The mutants of an answer, and `labkit verify --mutants` on an instructor's own assignment."""

import pytest

from labtools.verify.mutants import mutants

SOURCE = """
def f(messages, handle, delete):
    for message in messages[:10]:
        try:
            handle(message["Body"])
            delete(message)
        except Exception:
            continue
    while len(messages) > 2:
        messages.pop()
"""
FILES = ["answers/refunds/still_right.toml", "checks.py"]


@pytest.mark.parametrize(
    "change",
    [
        "len(messages) > 2 => len(messages) >= 2",
        ":10 => :11",
        "drop delete(message)",
        "swap handle(message['Body']) and delete(message)",
        "for message in messages[:10]: => for message in islice(messages[:10], 100):",
        "at most 100 rounds of while len(messages) > 2:",
        "except Exception: => except (OSError, RuntimeError, ValueError, LookupError):",
        "handle(message['Body']) => handle(message['Body'].lower())",
        "handle(message['Body']) => handle(message['Body'].strip())",
    ],
)
def test_each_kind_of_slip_is_made(change):
    [mutant] = [mutant for mutant in mutants(SOURCE) if mutant.change == change]
    compile(mutant.source, "mutant", "exec")


def test_a_new_assignment_is_sound_until_its_check_or_its_listing_is_weakened(tmp_path, run_labkit):
    run_labkit("new", "refunds", cwd=tmp_path)
    folder = tmp_path / "solutions" / "refunds"
    (folder / "answers" / "refunds" / "right_batch_delete.py").unlink()
    listing, checks = (folder / name for name in FILES)
    listing.write_text(listing.read_text() + '[[survivor]]\nwhy = "No."\nchanges = ["1 => 2"]')
    checks.write_text(checks.read_text().partition('@exercise.scenario("any text"')[0])

    done = run_labkit("verify", "--mutants", cwd=tmp_path)
    assert done.returncode == 1
    assert "refund(message['Body'].strip())\". Mend the check" in done.stdout
    assert "lists '1 => 2', which no longer passes" in done.stdout
    assert "WaitTimeSeconds=19" not in done.stdout and "1 of them still right" in done.stdout
