"""What crosses between a scenario and an answer, on either clock."""

import sqlite3

import psutil
import pytest

from labengine.judge.judge import judge
from labengine.judge.verdict import Status
from labkit.kernel import Anomaly, Exercise, Made, Remote

pytestmark = pytest.mark.parametrize("clock", ["lab", "real"])


class Till:
    total = 0

    def add(self, amount):
        self.total += amount
        return self.total


def test_functions_and_objects_stay_with_the_scenario(play, clock):
    till, results = Till(), []

    def refuse():
        raise KeyError("no such drink")

    def scenario(run):
        results.append(run.answer.call(Remote(till), Made(sqlite3.connect, ":memory:"), refuse))

    source = """
        def f(till, db, refuse):
            try:
                refuse()
            except KeyError as error:
                return till.add(amount=4), db.execute("select 2").fetchone(), str(error), db
    """
    assert play(source, scenario, clock).status is Status.PASSED
    assert results == [[4, [2], "'no such drink'", {"object": "Connection"}]]
    assert till.total == 4


def test_a_remote_that_is_passed_again_is_the_same_object(play, clock):
    till, results = Remote(Till()), []

    def scenario(run):
        results.extend(run.answer.call(each) for each in (till, Remote(Till()), till))

    source = """
        def f(till):
            till.calls = getattr(till, "calls", 0) + 1
            return till.calls, till.add(1)
    """
    assert play(source, scenario, clock).status is Status.PASSED
    assert results == [[1, 1], [1, 1], [2, 2]]


def test_a_numpy_integer_comes_back_as_an_integer(play, clock):
    results = []
    source = """
        import numpy

        def f():
            return numpy.int64(7)
    """
    play(source, lambda run: results.append(run.answer.call()), clock)
    assert results == [7]


def test_an_answer_cannot_catch_an_anomaly(play, clock):
    def handle():
        raise Anomaly("Caught out", "It was called.")

    source = "def f(handle):\n    try: handle()\n    except BaseException: pass"
    assert play(source, lambda run: run.answer.call(handle), clock).anomaly == "Caught out"


def test_calls_can_overlap_in_one_worker(play, clock):
    def scenario(run):
        waiting = run.answer.start(False)
        run.answer.call(True)
        assert waiting.result() == "released"

    source = """
        import threading
        gate = threading.Event()
        def f(release):
            return gate.set() if release else gate.wait() and "released"
    """
    assert play(source, scenario, clock).status is Status.PASSED


def test_an_answer_sees_no_secret_and_leaves_no_process(play, clock, monkeypatch):
    monkeypatch.setenv("GRADERS_TOKEN", "private")
    seen = []
    source = """
        import os, subprocess
        def f():
            return list(os.environ), [os.getpid(), subprocess.Popen(["sleep", "600"]).pid]
    """

    def scenario(run):
        names, pids = run.answer.call()
        seen.extend([names, [psutil.Process(pid) for pid in pids]])

    assert play(source, scenario, clock).status is Status.PASSED
    assert not {"GRADERS_TOKEN", "LAB_SECRET"} & set(seen[0])
    _, alive = psutil.wait_procs(seen[1], timeout=5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_partial_credit_follows_the_weights(clock):
    exercise = Exercise("test", "f", ["hint"], clock=clock, partial=True)
    exercise.scenario("fails")(lambda run: run.answer.call(0))
    exercise.scenario("passes", weight=3)(lambda run: run.answer.call(1))
    verdict = judge(exercise, "def f(n): return 1 / n", seed=0)
    assert (verdict.status, verdict.score) == (Status.FAILED, 0.75)


def test_a_call_that_ends_as_its_worker_is_killed_never_returns_to_it(play, clock):
    def scenario(run):
        worker, called = run.answer, []
        worker.start(lambda: called.append(1) or run.wait_until(lambda: worker.killed, 60))
        assert run.wait_until(lambda: called, 60)
        worker.killed = True  # the first thing that `kill` does, with the signal yet to come
        run.sleep(0.3)
        assert not (run.folder / "went-on").exists()

    source = "def f(work):\n    work()\n    open('went-on', 'w').close()"
    assert play(source, scenario, clock).status is Status.PASSED
