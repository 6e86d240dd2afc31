"""A task's time limit on the real clock, counted so that a slow machine can't use it up."""

import time

from labengine.judge.worker import Worker

LONGEST_ROUND = 0.2


class Patience:
    """Call `spent` once in each round of a loop that asks the broker something and then sleeps.

    A round counts only if the answer was waiting, and not running or in line for a processor, and
    it counts for a fifth of a second at most. So an answer that spends ten seconds has sat idle
    while the broker served the scenario at least fifty times.
    """

    def __init__(self, seconds: float) -> None:
        self._left, self._last = seconds, time.monotonic()

    def spent(self, worker: Worker) -> bool:
        before, self._last = self._last, time.monotonic()
        if worker.is_waiting():
            self._left -= min(self._last - before, LONGEST_ROUND)
        return self._left <= 0
