"""How much an answer's process may use. Each limit is far above what a right answer needs."""

import resource
from contextlib import suppress
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    calls: int = 1000
    """AWS calls by one worker."""
    spin_seconds: float = 3
    """CPU time without once waiting, calling AWS or calling the scenario."""
    cpu_seconds: float = 40
    memory_megabytes: int = 1024
    file_megabytes: int = 512
    silent_seconds: float = 20
    """Wall time for which an answer on the lab's clock may block on something real."""
    wall_seconds: float = 180
    """Wall time for one scenario."""

    def apply(self) -> None:
        """Set those that the operating system enforces, on this process and its children."""
        for kind, size in [
            (resource.RLIMIT_DATA, self.memory_megabytes << 20),
            (resource.RLIMIT_FSIZE, self.file_megabytes << 20),
            (resource.RLIMIT_CORE, 0),
        ]:
            with suppress(ValueError):  # macOS refuses a memory limit; a lower one may be set
                resource.setrlimit(kind, (size, size))
