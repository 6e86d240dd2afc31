"""What goes wrong on the grader's side gives no mark: the answer is judged again, or reviewed."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from labengine.confine import sandbox
from labengine.errors import LabkitError
from labengine.judge.verdict import Status
from labtools.grading import grader
from labtools.grading.course import Course

CHECKS = """
import os, pathlib, signal, sys
from labkit.kernel import Anomaly, Exercise
from labkit.servers.redis import Redis

HERE = pathlib.Path(__file__).parents[2]
(events := HERE / "vmstat").touch()
sys.modules["__main__"].MEMORY_EVENTS = events

def mishap(pid):
    plan = (HERE / "mishaps").read_text().split()
    (HERE / "mishaps").write_text(" ".join(plan[1:]))
    if plan[:1] == ["memory"]:
        events.write_text(events.read_text().replace("oom_kill ", "oom_kill 1") or "oom_kill 1")
        raise Anomaly("Wrong", "Something that the answer needed has gone.")
    if plan:
        os.kill({"answer": pid, "grader": os.getpid()}[plan[0]], signal.SIGKILL)

def stored(run):
    if not run.answer.call(Redis("checks").url, within=120):
        raise Anomaly("Wrong", "Nothing was stored.")

def exercise(name, play):
    made = Exercise(name, function="f", hints=["None."], clock="real")
    made.scenario("only")(play)
    return made

a = exercise("unlucky", lambda run: run.answer.call(mishap, within=120))
b, c = exercise("first", stored), exercise("second", stored)
"""
RIGHT = "import os\ndef f(mishap):\n    mishap(os.getpid())"
STORE = "import redis\ndef f(url):\n    return redis.Redis.from_url(url).set('key', 1)"


@pytest.fixture(scope="module")
def desk(grading):
    with grading(CHECKS, {"unlucky": RIGHT, "first": STORE, "second": STORE}) as opened:
        yield opened


@pytest.mark.parametrize(
    ("mishaps", "status", "anomaly"),
    [
        ("answer", Status.PASSED, ""),
        ("answer answer", Status.COULD_NOT_JUDGE, "Killed"),
        ("memory", Status.PASSED, ""),
        ("memory memory", Status.COULD_NOT_JUDGE, "Killed"),
        ("grader", Status.PASSED, ""),
        ("grader grader", Status.COULD_NOT_JUDGE, "Lab failure"),
    ],
)
def test_after_a_kill_an_answer_is_judged_again_then_reviewed(desk, mishaps, status, anomaly):
    (desk.root / "mishaps").write_text(mishaps)
    outcome = desk.judge("unlucky", RIGHT)
    assert (outcome.status, outcome.anomaly) == (status, anomaly)
    assert (desk.root / "mishaps").read_text() == ""


def test_a_crash_is_still_the_answers_own(desk):
    (desk.root / "mishaps").write_text("")
    outcome = desk.judge("unlucky", "import os\ndef f(_):\n    os.abort()")
    assert (outcome.status, outcome.anomaly) == (Status.FAILED, "Crashed")


def test_a_broker_that_one_answer_spoils_fails_no_other_of_the_same_student(desk):
    spoil = "import redis\ndef f(url):\n    redis.Redis.from_url(url).config_set('maxmemory', 1)"
    for _ in range(2):  # the second time, the solution has been proven
        assert desk.judge("first", spoil, seed=7).anomaly == "Wrong"
        assert desk.judge("second", STORE, seed=7).status is Status.PASSED


def assert_lab_failure(outcome, cause):
    assert (outcome.status, outcome.anomaly) == (Status.COULD_NOT_JUDGE, "Lab failure")
    assert cause in outcome.story
    assert "\n" not in outcome.story and ". " not in outcome.story


@pytest.fixture
def small_disk(tmp_path):
    """A file system of a few MB, mounted in a namespace of its own and reached through /proc."""

    def mount(options):
        script = f'mount -t tmpfs -o {options} disk "$0" && echo && read _'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen(command, **pipes))
        assert holder.stdout.readline()
        return Path(f"/proc/{holder.pid}/root{tmp_path}")

    with ExitStack() as stack:
        yield mount


@pytest.mark.parametrize(
    ("options", "folder", "cause"),
    [
        ("size=64k", "", "No space"),
        ("size=4m", "", "MB are free"),
        ("ro", "", "Read-only"),
        ("ro", "new", "Read-only"),
    ],
)
def test_a_full_or_read_only_home_is_one_sentence(
    grading, small_disk, monkeypatch, capfd, options, folder, cause
):
    monkeypatch.setenv("LABKIT_HOME", str(small_disk(options) / folder))
    with grading(CHECKS) as desk:
        assert_lab_failure(desk.judge("unlucky", RIGHT), cause)
    assert capfd.readouterr().err == ""


def test_a_grader_that_will_not_start_is_one_sentence(grading, monkeypatch, capfd):
    monkeypatch.setattr(grader, "MAIN", "labtools.lost")
    with grading(CHECKS) as desk:
        assert_lab_failure(desk.judge("unlucky", RIGHT), "No module named labtools.lost")
    assert capfd.readouterr().err == ""


def test_without_landlock_grading_refuses_unless_told_otherwise(room, monkeypatch):
    monkeypatch.setattr(sandbox, "OLDEST_LANDLOCK", 1000)
    with pytest.raises(LabkitError, match="--unconfined"):
        grader.Grader(room.course())
    room.configure("c.Grading.unconfined = True")
    monkeypatch.chdir(room.root)
    assert not grader.Grader(Course.here()).confined
