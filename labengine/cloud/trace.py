"""The record of one account: every call, and everything that happened to each message."""

import json
import threading
from collections import deque
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import unquote_plus

from labengine.cloud.clock import Clock
from labengine.timeline import Event

KEPT = 100_000
LABEL_LENGTH = 40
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

    def since(self, number: int) -> list[Event]:
        with self._lock:
            return list(islice(reversed(self._events), max(0, self._count - number)))[::-1]


@lru_cache(maxsize=4)  # a fan-out labels one body several times running
def label(body: str) -> str:
    """A short name for a message that is the same on every run: its text, or what it is about."""
    text = " ".join(_subject(body)[: LABEL_LENGTH * 4].split())
    return text if len(text) <= LABEL_LENGTH else text[: LABEL_LENGTH - 1] + "…"


def _subject(body: str) -> str:
    if not body.startswith("{") or len(body) > 16_384:
        return body
    try:
        match json.loads(body):
            case {"Type": "Notification", "Message": str(inner)}:
                return _subject(inner)
            case {"Records": [{"s3": {"object": {"key": str(key)}}}, *_]}:
                return unquote_plus(key)
            case {"AlarmName": str(name), "NewStateValue": str(state)}:
                return f"{state}: {name}"
            case {"Event": "s3:TestEvent"}:
                return "S3 test event"
            case {"detail-type": str(kind), "detail": detail}:
                return f"{kind} {_subject(json.dumps(detail))}" if detail else kind
            case dict(fields) if fields:
                name, value = next(iter(fields.items()))
                return f"{name} {value}"
    except (ValueError, RecursionError):
        pass
    return body
