import os
import signal

from labengine.judge.verdict import Status
from labkit.kernel import Patience

SLEEPER = "import os, time\ndef f(tell):\n    tell(os.getpid())\n    time.sleep(600)"


def start(run):
    pids = []
    run.answer.start(lambda pid: pids.append(pid))
    assert run.wait_until(lambda: pids, 60)
    return pids[0]


def test_patience_is_spent_only_while_the_answer_is_free_to_run(play):
    def scenario(run):
        pid = start(run)
        os.kill(pid, signal.SIGSTOP)
        assert run.wait_until(lambda: not run.answer.is_waiting(), 60)
        patience = Patience(0.05)
        assert not run.wait_until(lambda: patience.spent(run.answer), 0.3)
        os.kill(pid, signal.SIGCONT)
        assert run.wait_until(lambda: patience.spent(run.answer), 60)

    assert play(SLEEPER, scenario, clock="real").status is Status.PASSED


def test_one_slow_round_does_not_spend_patience(play):
    def scenario(run):
        start(run)
        patience = Patience(0.3)
        run.sleep(0.4)
        assert not patience.spent(run.answer)

    assert play(SLEEPER, scenario, clock="real").status is Status.PASSED


def test_in_a_hurry_the_time_passes_on_the_answers_own_clock(play):
    def scenario(run):
        job = run.answer.start(lambda pid: None)
        assert Patience(700).wait(run.answer, lambda: job.done, hurry=True)

    assert play(SLEEPER, scenario, clock="real").status is Status.PASSED


def test_on_the_real_clock_a_wait_succeeds_on_what_was_true_for_a_moment(play):
    def scenario(run):
        looks = iter([False, True, False, False])
        assert run.wait_until(lambda: next(looks), 60)

    assert play("", scenario, clock="real").status is Status.PASSED
