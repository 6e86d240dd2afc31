"""Customers who keep sending requests while a cell does something to the site."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from labengine.waiting import waiting_for
from labkit.cafe.exchange import Reply


class Crowd:
    """Within its `with` block, each of `size` customers calls `visit` again and again."""

    def __init__(self, visit: Callable[[], Reply], size: int = 1, pause: float = 0.03) -> None:
        self.replies: list[Reply] = []
        self.notes: list[tuple[float, str]] = []
        self._visit, self._size, self._pause = visit, size, pause
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        self._pool = ThreadPoolExecutor(self._size)
        self._customers = [self._pool.submit(self._keep_visiting) for _ in range(self._size)]
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._pool.shutdown()
        for customer in self._customers:
            customer.result()

    def wait(self, count: int) -> list[Reply]:
        """The replies to the next `count` requests, all of them sent after this call."""
        since = time.perf_counter()
        with waiting_for(f"{count} requests to go by"):
            while len(fresh := [reply for reply in self.replies if reply.asked > since]) < count:
                if self._closing.is_set() or any(customer.done() for customer in self._customers):
                    raise RuntimeError("The crowd has stopped sending requests.")
                time.sleep(0.01)
        return fresh[:count]

    def note(self, text: str) -> None:
        """Mark this moment on the plot."""
        self.notes.append((time.perf_counter(), text))

    def _keep_visiting(self) -> None:
        while not self._closing.is_set():
            self.replies.append(self._visit())
            self._closing.wait(self._pause)
