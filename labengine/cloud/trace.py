"""The record of one account: every call, and everything that happened to each message."""

import threading
from collections import deque
from itertools import islice
from typing import Any

from labengine.cloud.clock import Clock
from labengine.timeline import Event

KEPT = 100_000
BODY_LENGTH = 1024


class Trace:
    """The newest KEPT events."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._events: deque[Event] = deque(maxlen=KEPT)
        self._count = 0
        self._lock = threading.Lock()

    def record(
        self,
        kind: str,
        actor: str,
        resource: str,
        message: str = "",
        label: str = "",
        at: float | None = None,
        **detail: Any,
    ) -> dict[str, Any]:
        """Returns the event's detail, to which a caller may add an outcome later."""
        time = self._clock.elapsed(self._clock.now() if at is None else at)
        with self._lock:
            event = Event(self._count, time, kind, actor, resource, message, label, detail)
            self._events.append(event)
            self._count += 1
        return detail

    def __len__(self) -> int:
        """How many events there have been, including those no longer kept."""
        return self._count

    def since(self, number: int) -> list[Event]:
        with self._lock:
            return list(islice(reversed(self._events), max(0, self._count - number)))[::-1]
