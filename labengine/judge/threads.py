"""Daemon threads that are used again, since a scenario starts a task for every callback.

`ThreadPoolExecutor` would make the program wait at its exit for a task that is stuck.
"""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue

MOST_IDLE = 32

type Ended = Callable[[float], object]
"""Waits up to that many seconds for the work to end."""

_idle: list[SimpleQueue[tuple[Callable[[], None], threading.Lock]]] = []
os.register_at_fork(after_in_child=_idle.clear)


def start(work: Callable[[], None]) -> Ended:
    try:
        inbox = _idle.pop()
    except IndexError:
        threading.Thread(target=_serve, args=[inbox := SimpleQueue()], daemon=True).start()
    (busy := threading.Lock()).acquire()
    inbox.put((work, busy))
    return lambda seconds: busy.acquire(timeout=seconds)


def _serve(inbox: SimpleQueue[tuple[Callable[[], None], threading.Lock]]) -> None:
    while True:
        work, busy = inbox.get()
        try:
            work()
        finally:
            del work  # it holds the whole play
            busy.release()
        if len(_idle) >= MOST_IDLE:
            return
        _idle.append(inbox)
