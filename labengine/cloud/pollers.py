"""One account's long polls, in a line for each queue, so that a message wakes one and not all."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager


class Pollers:
    def __init__(self) -> None:
        self._lines: dict[str, OrderedDict[threading.Event, None]] = {}
        self._lock = threading.Lock()

    @contextmanager
    def in_line(self, queue_name: str) -> Iterator[threading.Event]:
        """Yields an event that is set when it is this poll's turn to look again."""
        turn = threading.Event()
        with self._lock:
            line = self._lines.setdefault(queue_name, OrderedDict())
            line[turn] = None
        try:
            yield turn
        finally:
            with self._lock:
                line.pop(turn, None)

    def wake_one(self, queue_name: str) -> None:
        if line := self._lines.get(queue_name):
            with self._lock:
                if line:
                    line.popitem(last=False)[0].set()

    def wake_all(self) -> None:
        with self._lock:
            for line in self._lines.values():
                while line:
                    line.popitem(last=False)[0].set()
