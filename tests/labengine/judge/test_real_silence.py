"""Ten minutes of silence on the real clock. The assignments' known answers cover the libraries."""

import pytest

from labengine.judge.verdict import Status

PREAMBLE = """
import concurrent.futures, datetime, queue, sched, threading, time
from time import monotonic

def spin(clock, seconds):
    until = clock() + seconds
    while clock() < until:
        time.sleep(0.5)

def get(inbox, seconds):
    try:
        inbox.get(timeout=seconds)
    except queue.Empty:
        pass

def counted(seconds):
    for _ in range(seconds * 10):
        get(queue.Queue(), 0.1)

def timer(seconds):
    threading.Timer(seconds, (rung := threading.Event()).set).start()
    rung.wait()

def joined(seconds):
    (thread := threading.Thread(target=threading.Event().wait)).start()
    thread.join(seconds)

def scheduled(seconds):
    (plan := sched.scheduler()).enter(seconds, 1, print)
    plan.run()
"""
WAITS = [
    "time.sleep(n)",
    "threading.Event().wait(n)",
    "get(queue.Queue(), n)",
    "get(queue.SimpleQueue(), n)",
    "concurrent.futures.wait([concurrent.futures.Future()], n)",
    "spin(time.time, n)",
    "spin(monotonic, n)",
    "spin(lambda: datetime.datetime.now().timestamp(), n)",
    "timer(n)",
    "joined(n)",
    "scheduled(n)",
]


def test_every_wait_of_under_ten_minutes_ends_and_no_longer_one_does(play):
    source = f"""{PREAMBLE}
def f(waits, began, ended):
    def wait(code, n):
        began()
        exec(compile(code, f.__code__.co_filename, "exec"), globals(), {{"n": n}})
        ended(code, n)
    for code in waits:
        for n in (500, 900):
            threading.Thread(target=wait, args=(code, n)).start()
"""
    began, ended = [], []

    def scenario(run):
        run.answer.call(WAITS, lambda: began.append(1), lambda *what: ended.append(what))
        assert run.wait_until(lambda: len(began) == 2 * len(WAITS), 60)
        assert run.wait_until(run.answer.is_waiting, 60)
        run.silence()
        run.wait_until(lambda: len(ended) >= len(WAITS), 20)

    assert play(source, scenario, clock="real").status is Status.PASSED
    assert sorted(ended) == sorted((code, 500) for code in WAITS)


def test_counted_empty_polls_run_out(play):
    def scenario(run):
        began = []
        job = run.answer.start(lambda: began.append(1))
        assert run.wait_until(lambda: began and run.answer.is_waiting(), 60)
        run.silence()
        assert job.wait(20)

    source = f"{PREAMBLE}\ndef f(began):\n    began()\n    counted(300)"
    assert play(source, scenario, clock="real").status is Status.PASSED


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(
            """
            import time
            library = {"__name__": "library"}
            exec("import time\\ndef read(): return time.time(), time.monotonic()", library)
            def f(began):
                before = library["read"]()
                began()
                time.sleep(500)
                assert all(b - a < 200 for a, b in zip(before, library["read"]()))
            """,
            id="a library keeps the real clock",
        ),
        pytest.param(
            """
            import queue, time
            library = {"__name__": "library"}
            exec("import threading\\ndef ask(put): threading.Timer(0.1, put, [1]).start()", library)
            def f(began):
                began()
                for _ in range(3):
                    time.sleep(150)
                    library["ask"]((replies := queue.Queue()).put)
                    replies.get(timeout=30)
            """,
            id="a reply gets real time",
        ),
        pytest.param(
            """
            import threading, time
            def f(began):
                beats = [time.time()]
                def beat():
                    while True:
                        time.sleep(10)
                        beats.append(time.time())
                threading.Thread(target=beat).start()
                began()
                for _ in range(20):
                    time.sleep(25)
                    assert time.time() - beats[-1] < 60
            """,
            id="threads keep in step",
        ),
    ],
)
def test_a_right_answer_is_not_upset(play, source):
    def scenario(run):
        began = []
        job = run.answer.start(lambda: began.append(1))
        assert run.wait_until(lambda: began and run.answer.is_waiting(), 60)
        run.silence()
        job.result()

    outcome = play(source, scenario, clock="real")
    assert outcome.status is Status.PASSED, outcome.story
