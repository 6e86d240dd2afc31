"""The limits on all of an answer's processes together.

Each is lowered here, and each answer stops by itself soon after it, so a limit that fails harms
nothing.
"""

import os
import time

import psutil
import pytest

from labengine.confine import usage
from labengine.judge.verdict import Status

CHECKS = """
import sys
from labkit.kernel import Exercise, Limits

vars(sys.modules["__main__"]).update(SERVERS_MEMORY_MEGABYTES=50, SERVERS_DISK_MEGABYTES=20)
limits = Limits(memory_megabytes=300, file_megabytes=20)
use = Exercise("use", function="use", hints=["None."], clock="real", limits=limits)
use.scenario("only")(lambda run: run.answer.call(within=120))
"""
ANSWER = """
import mmap, os, subprocess, tempfile, threading, time

def forked(work):
    if not os.fork():
        kept = work()
        time.sleep(60)
        os._exit(0)

def written(file, megabytes):
    file.write(bytes(megabytes << 20))
    file.flush()
    return file

def use():
    kept = {}
    time.sleep({})
"""
NAP = f"60.{os.getpid()}"
EXCESSES = {
    "processes": (f"[subprocess.Popen(['sleep', '{NAP}']) for _ in range(40)]", "30 processes"),
    "orphans": (f"[os.system('sleep {NAP} &') for _ in range(40)]", "30 processes"),
    "threads": ("[threading.Timer(60, int).start() for _ in range(110)]", "100 threads"),
    "memory": ("[forked(lambda: b'x' * (100 << 20)) for _ in range(4)]", "350 MB of memory"),
    "shared memory": ("[mmap.mmap(-1, 16 << 20) for _ in range(25)]", "350 MB of memory"),
    "files": ("[written(open(str(n), 'wb'), 10) for n in range(5)]", "40 MB of files"),
    "empty files": ("[open(str(n), 'w').close() for n in range(3000)]", "40 MB of files"),
    "deleted": (
        "[written(tempfile.TemporaryFile(), 10) for _ in range(5)]",
        "40 MB of files",
    ),
}


@pytest.fixture(scope="module")
def desk(grading, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, grading(CHECKS) as opened:
        patch.setenv("LABKIT_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setattr(usage, "MOST_PROCESSES", 30)
        patch.setattr(usage, "MOST_THREADS", 100)
        yield opened


@pytest.mark.parametrize(("excess", "limit"), EXCESSES.values(), ids=EXCESSES)
def test_past_a_limit_an_answer_is_stopped_and_reviewed(desk, excess, limit):
    outcome = desk.judge("use", ANSWER.format(excess, 60))
    assert (outcome.status, outcome.anomaly) == (Status.COULD_NOT_JUDGE, "Confined")
    assert limit in outcome.story
    deadline = time.monotonic() + 30
    while any(p.info["cmdline"] == ["sleep", NAP] for p in psutil.process_iter(["cmdline"])):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_within_the_limits_it_passes_and_shared_pages_count_once(desk):
    modest = "b'x' * (50 << 20)\n    [forked(int) for _ in range(15)], written(open('a', 'wb'), 10)"
    outcome = desk.judge("use", ANSWER.format(modest, 1.2))
    assert outcome.status is Status.PASSED, outcome
