"""An answer on the lab's clock. Its threads take turns, and run only when the scenario says."""

import math
import sys
from _thread import allocate_lock, start_new_thread
from collections.abc import Callable
from time import monotonic as real_clock
from time import sleep as real_sleep
from typing import Any

from labengine.judge import protocol
from labengine.judge.scheduler import Ready, Scheduler, later, never

sys.modules["pytest"] = None  # type: ignore[assignment]  # time_machine would import it, slowly
import time_machine  # noqa: E402

del sys.modules["pytest"]

JUMPS_A_STEP = 5000
POLLS_BEFORE_A_SPIN, POLLS_A_STEP = 1000, 20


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
        self._moments: list[protocol.Moment] = []
        self._last_sent = 0.0
        self._lab_now = 0.0
        self._versions: dict[str, int] = {}
        self._polls: list[tuple[str, int]] = []
        self._must_report = False
        self._busy_polls, self._spun = 0, 0.0
        self._silent_until = 0.0
        self._empty_polls: dict[str, tuple[float, Any]] = {}
        self._installed = allocate_lock()
        self._installed.acquire()

    @property
    def now(self) -> float:
        return self.scheduler.now

    def install(self) -> None:
        self.calendar = time_machine.travel(self.epoch, tick=False).start()
        self._patch(self)
        self._installed.release()

    def add_task(self, work: Callable[[], None]) -> Callable[[], None]:
        return self.scheduler.add_task(work)[1]

    def spawn(self, work: Callable[[], None]) -> None:
        start_new_thread(self.add_task(work), ())

    def post(self, message: protocol.Report) -> None:
        self._outbox.append(message)
        self._must_report = True

    def note(self, moment: protocol.Moment) -> None:
        """Moments go with the end of the turn, or sooner if it is long, as a sign of life."""
        self._moments.append(moment)
        if real_clock() - self._last_sent > 0.05:
            self._send(protocol.Moments(self._unsent_moments()))

    def _unsent_moments(self) -> list[protocol.Moment]:
        moments, self._moments, self._last_sent = self._moments, [], real_clock()
        return moments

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
        """A look at the clock or a flag. A loop that only ever looks is waiting, so time passes,
        in steps that are small beside how long it has gone on."""
        self._busy_polls += 1
        if self._busy_polls >= POLLS_BEFORE_A_SPIN and self.scheduler.current():
            spun = self._spun
            self.sleep(
                step := 0.001 if spun < 0.1 else 0.01 if spun < 1 else 0.1 if spun < 10 else 1
            )
            self._spun = round(spun + step, 3)
            self._busy_polls = POLLS_BEFORE_A_SPIN - POLLS_A_STEP

    def repeat_if_silent(self, queue: str, poll: str, receive: Callable[[], Any]) -> Any:
        """In a scenario's silence, an empty poll is answered as the lab last answered it. That
        makes a day of polling take a moment."""
        versions, began = self._versions, self.now
        seconds, reply = self._empty_polls.get(poll, (math.inf, {}))
        if began + seconds <= self._silent_until:
            self.await_queue(queue, versions.get(queue, 0), later(began, seconds))
            if self._versions == versions:
                return dict(reply)
        reply = receive()
        if self.now < self._silent_until and "Messages" not in reply and self._versions == versions:
            self._empty_polls[poll] = round(self.now - began, 3), dict(reply)
        return reply

    def await_queue(self, name: str, version: int, until: float) -> None:
        self._polls.append((name, version))
        self._park(lambda: self._versions.get(name, 0) > version, until)
        self._polls.remove((name, version))

    def sync_with_lab(self) -> None:
        """Before an API call: if this process has run ahead, let the lab's clock catch up."""
        self._must_report, self._busy_polls, self._spun = True, 0, 0.0
        self.wait(lambda: self._lab_now >= self.scheduler.now)
        self._must_report = True

    def deliver(self, turn: Any, handle: Callable[[protocol.Request], None]) -> None:
        """Run until every thread waits. Before the horizon nothing else can happen, so plain
        sleeps pass here without troubling the scenario or the lab."""
        with self._installed:
            if turn.versions != self._versions:
                self._empty_polls.clear()
            self._lab_now, self._versions = turn.now, turn.versions
            self._silent_until = turn.silent_until
        self._must_report = False
        for message in turn.messages:
            handle(message)
        target = self._lab_now
        for _ in range(JUMPS_A_STEP):
            self.scheduler.now = target
            self.calendar.move_to(self.epoch + target)
            while self.scheduler.step():
                pass
            target = self.scheduler.horizon()
            if self._must_report or target >= turn.horizon:
                break
        if self._must_report and self.scheduler.now > self._lab_now:
            target = self.scheduler.now
        outbox, self._outbox = self._outbox, []
        polls = dict(sorted(self._polls, reverse=True))
        self._send(protocol.Idle(self.scheduler.now, target, polls, outbox, self._unsent_moments()))

    def _park(self, ready: Ready, deadline: float) -> None:
        self._busy_polls, self._spun = 0, 0.0
        if self.scheduler.current():
            self.scheduler.park(ready, deadline)
            return
        while not ready() and deadline > self.scheduler.now:
            real_sleep(0.001)  # a thread that C code started takes no turns
