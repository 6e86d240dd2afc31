"""The answer's own clock: the real one, plus the time that silences have skipped.

Only the answer reads it. A client library keeps the real clock for its heartbeats and its
requests. In a silence this clock jumps from one of the answer's deadlines to the next, and stands
while a thread that it woke is still at work.
"""

import math
import sys
import threading
from _thread import allocate_lock, get_ident
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, process_time, sleep
from traceback import walk_stack
from types import FrameType

from labengine.judge.answer_errors import FILENAME

type Site = tuple[int, ...]
"""The lines of the answer that led to a call."""

GRACE = 2.0
"""Real seconds for a reply, which a broker can't send any faster because the clock jumps."""
SLICE, SLICE_IN_SILENCE, SHORTEST_WAIT = 0.05, 0.001, 0.001
CPU_SECONDS, WALL_SECONDS, HASTE = 1.0, 5.0, 20
"""A silence that has cost this much goes on in ever longer strides, past the nearer deadlines."""

GO_BETWEENS = {"threading", "queue", "concurrent", "sched", "time_machine"}
"""Modules, and `on_behalf` has functions, that wait or read the time only for their caller."""
on_behalf: set[str] = set()


def site() -> Site | None:
    """Where the answer is making the current call, or None if a library is making it."""
    lines: list[int] = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_code.co_filename == FILENAME:
            lines.append(frame.f_lineno)
        elif not (lines or _is_go_between(frame)):
            return None
        frame = frame.f_back
    return tuple(lines) or getattr(threading.current_thread(), "started_at", None)


def is_in_answer() -> bool:
    return any(frame.f_code.co_filename == FILENAME for frame, _ in walk_stack(sys._getframe()))


def _is_go_between(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    is_ours = module.startswith((__name__, f"{__package__}.ownwaits"))
    is_standard = module.partition(".")[0] in GO_BETWEENS
    return is_ours or is_standard or frame.f_code.co_qualname in on_behalf


@dataclass
class SilentSpell:
    end: float
    """What `skipped` will be."""
    stride: float = 0


class OwnClock:
    def __init__(self) -> None:
        self.skipped = 0.0
        self.silence: SilentSpell | None = None
        self._lock = allocate_lock()
        self._deadlines: dict[int, float] = {}
        """Of the threads that wait."""
        self._busy: dict[int, float] = {}
        """The threads that have been woken, and until what real time the clock stands for each."""
        self._idle_sites: set[Site] = set()
        """Where a wait has run out in a silence, and so was not for a reply."""

    @property
    def now(self) -> float:
        return monotonic() + self.skipped

    def ahead(self) -> float:
        """How far the caller's clock is ahead of the real one."""
        return self.skipped if self.skipped and site() is not None else 0

    def wait[T](
        self, seconds: float, attempt: Callable[[float], T], at: Site, for_reply: bool = True
    ) -> T:
        """Repeat `attempt(real seconds)` until it gives something, or `seconds` have passed."""
        began, skipped, deadline = monotonic(), self.skipped, self.now + seconds
        # A loop's pause must not keep it from the next message for long after the silence.
        is_pause = self.silence and at in self._idle_sites
        self.park(deadline)
        try:
            while not (got := attempt(min(max(deadline - self.now, 0), self.slice))):
                if self.now >= deadline:
                    break
                if is_pause and not self.silence:
                    deadline = min(deadline, self.now + 0.5)
        finally:
            self.wake()
        if not got and self.skipped > skipped and at not in self._idle_sites:
            if for_reply:
                got = attempt(min(max(began + seconds - monotonic(), 0), GRACE))
                self.wake()
            if not got:
                self._idle_sites.add(at)
        return got

    def sleep(self, seconds: float, at: Site) -> None:
        self.wait(seconds, sleep, at, for_reply=False)

    @property
    def slice(self) -> float:
        """How long a wait may go without a look at this clock."""
        return SLICE_IN_SILENCE if self.silence else SLICE

    def park(self, deadline: float) -> None:
        """This thread has nothing to do until then."""
        with self._lock:
            self._busy.pop(get_ident(), None)
            self._deadlines[get_ident()] = max(deadline, self.now + SHORTEST_WAIT)
            self._jump()

    def wake(self) -> None:
        with self._lock:
            self._deadlines.pop(get_ident(), None)
            self._busy[get_ident()] = monotonic() + GRACE + 0.1

    def is_busy(self) -> bool:
        return get_ident() in self._busy

    def skip(self, seconds: float) -> None:
        """Returns when that long has been skipped, and the answer has done what then fell due."""
        began, cpu = monotonic(), process_time()
        self.silence = silence = SilentSpell(self.skipped + seconds)
        while True:
            overdue = max(process_time() - cpu - CPU_SECONDS, monotonic() - began - WALL_SECONDS)
            silence.stride = max(overdue, 0) * HASTE
            with self._lock:
                self._jump()
                if overdue > WALL_SECONDS:  # a thread is held up, as in a callback that goes on
                    self.skipped = silence.end
                if self.skipped >= silence.end and (overdue > 0 or self._is_at_rest()):
                    self.silence = None
                    return
            sleep(0.002)

    def _is_at_rest(self) -> bool:
        real, alive = monotonic(), sys._current_frames()
        self._busy = {id: until for id, until in self._busy.items() if id in alive and until > real}
        self._deadlines = {id: at for id, at in self._deadlines.items() if id in alive}
        return not self._busy and min(self._deadlines.values(), default=math.inf) > self.now

    def _jump(self) -> None:
        if (silence := self.silence) and self._is_at_rest():
            soonest = min(self._deadlines.values(), default=math.inf)
            step = max(soonest - self.now, silence.stride)
            self.skipped = min(self.skipped + step, silence.end)
