"""An answer on the real clock: messages pass as they arise, and nothing is patched."""

import threading
import time
from collections.abc import Callable
from typing import Any

from labengine.judge import protocol
from labengine.judge.scheduler import Ready


class RealTime:
    def __init__(self, send: Callable[..., None]) -> None:
        self.post = send
        self._news = threading.Condition()

    @property
    def now(self) -> float:
        return time.monotonic()

    def install(self) -> None:
        pass

    def note(self, moment: protocol.Moment) -> None:
        self.post(protocol.Moments([moment]))

    def add_task(self, work: Callable[[], None]) -> Callable[[], None]:
        return work

    def spawn(self, work: Callable[[], None]) -> None:
        threading.Thread(target=work, daemon=True).start()

    def wait(self, ready: Ready) -> None:
        with self._news:
            self._news.wait_for(ready)

    def deliver(self, message: Any, handle: Callable[[Any], None]) -> None:
        with self._news:
            handle(message)
            self._news.notify_all()
