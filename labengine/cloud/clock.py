"""One account's clock: real time plus skips, or stopped."""

import time

TOLERANCE = 0.0005
"""Lab times are whole milliseconds held in floats, so equal times may differ by less than this."""

MODES = ("running", "stopped", "simulated")
"""Only skips and empty long polls move a stopped clock, and only skips a simulated one."""


class Clock:
    def __init__(self, mode: str) -> None:
        if mode not in MODES:
            raise ValueError(f"A clock is 'running' or 'stopped', not {mode!r}.")
        self.mode = mode
        # A stopped clock starts on the hour, so minutes and schedules fall the same on every run.
        self.epoch = time.time() if mode == "running" else time.time() // 3600 * 3600
        self._opened = time.monotonic()
        self._skipped = 0.0

    def now(self) -> float:
        passed = time.monotonic() - self._opened if self.mode == "running" else 0
        return self.epoch + passed + self._skipped

    def elapsed(self, moment: float) -> float:
        return round(moment - self.epoch, 3)

    def reached(self, moment: float) -> bool:
        return moment <= self.now() + TOLERANCE

    def move_to(self, moment: float) -> None:
        self._skipped = round(self._skipped + max(0, moment - self.now()), 6)
