"""An answer that goes wrong in an ordinary way gets a short, true message."""

import os
import signal

import pytest

from labengine import processes
from labengine.judge.verdict import Status


@pytest.mark.parametrize("clock", ["lab", "real"])
@pytest.mark.parametrize(
    ("source", "anomaly", "said"),
    [
        ("def f(:\n    pass", "Syntax error", "line 1: def f(:"),
        ("%time x = 1", "Syntax error", "plain Python"),
        ("x = 1\x00", "Syntax error", "null bytes"),
        ("#" * 300_000, "Too long", "200,000 characters"),
        ("def ff():\n    pass", "Function not found", "It defines `ff`"),
        ("def f(extra):\n    pass", "Wrong parameters", "'extra'"),
        ("def f():\n    return lab", "Undefined name", "`lab` is not defined"),
        ("def f():\n    pass\nf(sqs)", "Undefined name", "line 3: f(sqs)"),
        ("import json\ndef f():\n    json.loads('')", "Raised JSONDecodeError", "line 3: json"),
        ("def f():\n    raise OSError(chr(0xD800))", "Raised OSError", "\\ud800"),
        ("def f():\n    return f()", "Raised RecursionError", "line 2"),
        ("def f():\n    while True: pass", "Endless loop", "line 2: while True"),
        ("def f():\n    while True: print('x' * 999)", "Endless loop", "line 2: while True"),
        ("def f():\n    return 9 ** 9 ** 9", "Endless loop", "line 2"),
        ("import sys\ndef f():\n    sys.exit(0)", "Exited", "line 3: sys.exit(0)"),
        ("import os\ndef f():\n    os._exit(0)", "Crashed", "ended abruptly"),
        ("import ctypes\ndef f():\n    ctypes.string_at(0)", "Crashed", "line 3: ctypes"),
        ("def f():\n    input('name?')", "Asked for input", "line 2: input"),
        ("def f():\n    return bytearray(4 << 30)", "Out of memory", "line 2"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mishap_fails_with_its_name_and_the_learners_line(play, clock, source, anomaly, said):
    outcome = play(source, clock=clock, spin_seconds=0.4)
    assert (outcome.status, outcome.anomaly) == (Status.FAILED, anomaly)
    assert said in outcome.story
    assert len(outcome.story) < 400 and len(outcome.printed) < 2100


@pytest.mark.parametrize("clock", ["lab", "real"])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_an_answer_killed_from_outside_is_not_blamed(play, clock, ending):
    def scenario(run):
        run.answer.call(lambda pid: os.kill(pid, ending))

    outcome = play("import os\ndef f(kill):\n    kill(os.getpid())", scenario, clock)
    assert (outcome.status, outcome.anomaly) == (Status.COULD_NOT_JUDGE, "Killed")


@pytest.mark.parametrize("source", ["def f():\n    raise NotImplementedError()", "# answer: x"])
def test_a_starter_or_an_empty_cell_is_not_attempted(play, source):
    assert play(source).status is Status.NOT_ATTEMPTED


@pytest.mark.parametrize("clock", ["lab", "real"])
def test_an_error_in_a_thread_is_shown_as_the_learners_line(play, clock):
    source = """
        import json, threading
        def beat():
            json.loads('')
        def f():
            (thread := threading.Thread(target=beat)).start()
            thread.join()
    """
    said, line = play(source, clock=clock).printed.strip().split("\n\n")
    assert said.startswith("One of your threads stopped with JSONDecodeError: Expecting value")
    assert line == "    line 3: json.loads('')"


def test_megabytes_of_output_are_cut_and_do_not_fail_an_answer(play):
    outcome = play("import sys\ndef f():\n    print('a' * 20_000_000)\n    sys.stderr.write('end')")
    assert outcome.status is Status.PASSED
    assert outcome.printed.startswith("aaa") and outcome.printed.endswith("a\nend")
    assert "19,998,004 more bytes" in outcome.printed


@pytest.mark.parametrize("wait", ["time.sleep(1)", "threading.Event().wait()"])
def test_an_answer_that_waits_for_ever_never_returned(play, wait):
    outcome = play(f"import threading, time\ndef f():\n    while True:\n        {wait}")
    assert (outcome.status, outcome.anomaly) == (Status.FAILED, "Never returned")
    assert f"line 4: {wait}" in outcome.story


def test_an_endless_loop_of_calls_is_stopped(play):
    source = "import boto3\ndef f():\n    c = boto3.client('sqs')\n    while True: c.list_queues()"
    outcome = play(source, calls=50)
    assert outcome.anomaly == "Too many calls" and "ListQueues" in outcome.story


@pytest.mark.parametrize(
    "wait",
    [
        "select.select([], [], [], 600)",
        "signal.alarm(5)",
        "multiprocessing.get_context('fork').Process(target=print).start()",
    ],
)
def test_a_wait_that_cannot_follow_lab_time_is_not_called_wrong(play, wait):
    outcome = play(
        f"import multiprocessing, select, signal\ndef f():\n    {wait}", silent_seconds=2
    )
    assert (outcome.status, outcome.anomaly) == (Status.COULD_NOT_JUDGE, "Real wait")


def test_running_out_of_wall_time_is_not_called_wrong(play):
    outcome = play("import time\ndef f():\n    time.sleep(600)", clock="real", wall_seconds=0.5)
    assert (outcome.status, outcome.anomaly) == (Status.COULD_NOT_JUDGE, "Out of time")


def test_a_broken_scenario_is_not_the_answers_fault(play):
    outcome = play("def f(): pass", lambda run: 1 / 0)
    assert outcome.status is Status.COULD_NOT_JUDGE and "ZeroDivisionError" in outcome.story


def test_a_lab_that_dies_is_not_the_answers_fault(play, own_home):
    def scenario(run):
        run.answer.call(run.client("sqs"), lambda: processes.kill("localstack"))

    outcome = play("def f(sqs, kill):\n    kill()\n    sqs.list_queues()", scenario)
    assert (outcome.status, outcome.anomaly) == (Status.COULD_NOT_JUDGE, "Lab failure")


def test_an_api_that_the_lab_lacks_is_not_the_answers_fault(play):
    outcome = play("import boto3\ndef f():\n    boto3.client('mq').list_brokers()")
    assert (outcome.status, outcome.anomaly) == (Status.COULD_NOT_JUDGE, "Not in the lab")
