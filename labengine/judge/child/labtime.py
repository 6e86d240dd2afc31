"""An answer on the lab's clock. Its threads take turns, and run only when the scenario says."""

import sys
from _thread import allocate_lock, start_new_thread
from collections.abc import Callable
from time import sleep as real_sleep
from typing import Any

from labengine.judge import protocol
from labengine.judge.scheduler import Ready, Scheduler, later, never

sys.modules["pytest"] = None  # type: ignore[assignment]  # time_machine would import it, slowly
import time_machine  # noqa: E402

del sys.modules["pytest"]

JUMPS_A_STEP = 2000
BUSY_POLLS_A_SECOND = 1000


class LabTime:
    def __init__(
        self,
        send: Callable[[protocol.Message], None],
        epoch: float,
        patch: Callable[["LabTime"], None],
    ) -> None:
        self.scheduler, self.epoch = Scheduler(), epoch
        self._send, self._patch = send, patch
        self._outbox: list[protocol.Report] = []
        self._lab_now = 0.0
        self._versions: dict[str, int] = {}
        self._polls: list[tuple[str, int]] = []
        self._must_report = False
        self._busy_polls = 0
        self._installed = allocate_lock()
        self._installed.acquire()

    def install(self) -> None:
        self._calendar = time_machine.travel(self.epoch, tick=False).start()
        self._patch(self)
        self._installed.release()

    def add_task(self, work: Callable[[], None]) -> Callable[[], None]:
        return self.scheduler.add_task(work)[1]

    def spawn(self, work: Callable[[], None]) -> None:
        start_new_thread(self.add_task(work), ())

    def post(self, message: protocol.Report) -> None:
        self._outbox.append(message)
        self._must_report = True

    def wait(self, ready: Ready, seconds: float | None = None) -> bool:
        """The one primitive that every wait in the answer comes down to."""
        if ready():
            return True
        if seconds is not None and seconds <= 0:
            self.count_poll()
        else:
            self._park(ready, later(self.scheduler.now, seconds))
        return bool(ready())

    def sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self.wait(never, seconds)

    def count_poll(self) -> None:
        """A look at the clock or a flag. A loop that only ever looks is waiting, so time passes."""
        self._busy_polls += 1
        if self._busy_polls >= BUSY_POLLS_A_SECOND and self.scheduler.current():
            self.sleep(1)

    def await_queue(self, name: str, version: int, until: float) -> None:
        self._polls.append((name, version))
        self._park(lambda: self._versions.get(name, 0) > version, until)
        self._polls.remove((name, version))

    def sync_with_lab(self) -> None:
        """Before an API call: if this process has run ahead, let the lab's clock catch up."""
        self._must_report, self._busy_polls = True, 0
        self.wait(lambda: self._lab_now >= self.scheduler.now)
        self._must_report = True

    def deliver(self, turn: Any, handle: Callable[[protocol.Request], None]) -> None:
        """Run until every thread waits. Before the horizon nothing else can happen, so plain
        sleeps pass here without troubling the scenario or the lab."""
        with self._installed:
            self._lab_now, self._versions = turn.now, turn.versions
        self._must_report = False
        for message in turn.messages:
            handle(message)
        target = self._lab_now
        for _ in range(JUMPS_A_STEP):
            self.scheduler.now = target
            self._calendar.move_to(self.epoch + target)
            while self.scheduler.step():
                pass
            target = self.scheduler.horizon()
            if self._must_report or target >= turn.horizon:
                break
        if self._must_report and self.scheduler.now > self._lab_now:
            target = self.scheduler.now
        outbox, self._outbox = self._outbox, []
        polls = dict(sorted(self._polls, reverse=True))
        self._send(protocol.Idle(self.scheduler.now, target, polls, outbox))

    def _park(self, ready: Ready, deadline: float) -> None:
        self._busy_polls = 0
        if self.scheduler.current():
            self.scheduler.park(ready, deadline)
            return
        while not ready() and deadline > self.scheduler.now:
            real_sleep(0.001)  # a thread that C code started takes no turns
