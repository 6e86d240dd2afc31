"""Say what a cell or a command is waiting for, once it has waited for a second.

    with waiting_for("RabbitMQ to start"):
        ...

A short wait costs a few microseconds and shows nothing. Only the main thread's waits are shown,
since nobody is waiting for the others. LABKIT_PROGRESS=0 hides them all.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import copy_context
from time import monotonic, sleep
from typing import Self

PATIENCE = 1.0
TICK = 0.25
NOTHING = ("", 0)

type Line = Callable[[str, int], None]
"""Shows what is awaited and for how many seconds so far. With no text, it takes the line away."""


class Wait:
    """`what` completes the words "Waiting for", and may be changed as the wait goes on."""

    def __init__(self, what: str) -> None:
        self.what = what
        self.line: Line | None = None
        self.shown = NOTHING

    def __enter__(self) -> Self:
        global _watcher
        self.began = monotonic()
        if threading.current_thread() is threading.main_thread():
            with _lock:
                _waits.append(self)
                self.context = copy_context()  # which tells a notebook's kernel the cell
                if _watcher is None and os.environ.get("LABKIT_PROGRESS") != "0":
                    _watcher = threading.Thread(target=_watch, daemon=True)
                    _watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        with _lock:
            if self in _waits:
                _waits.remove(self)
            if self.line:
                with suppress(OSError, ValueError):
                    self.line(*NOTHING)

    def seconds(self) -> float:
        return monotonic() - self.began


waiting_for = Wait


def waiting_for_each[T](what: str, items: Iterable[T]) -> Iterator[T]:
    """The same items, with the wait for each one explained, and over before it is handed on."""
    coming = iter(items)
    while True:
        with waiting_for(what):
            try:
                item = next(coming)
            except StopIteration:
                return
        yield item


def terminal_line() -> Line:
    """On standard error: a line that goes when the wait does or, in a log, one for each subject."""

    def show(text: str, seconds: int) -> None:
        if sys.stderr.isatty():
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            sys.stderr.write("\r\x1b[K" + (text and f"{text} ({seconds} s)"[: width - 1]))
        elif text and (subject := text.partition(":")[0]) not in _logged:
            _logged.add(subject)
            sys.stderr.write(f"{subject}...\n")
        sys.stderr.flush()

    return show


new_line: Callable[[], Line] = terminal_line
"""A notebook puts its own here."""


def _watch() -> None:
    """Nested waits share the outermost one's line, which names the innermost that is long."""
    global _watcher
    while True:
        sleep(TICK)
        with _lock:
            if not _waits:
                _watcher = None
                return
            with suppress(OSError, ValueError):  # its stream has been closed
                _waits[0].context.run(_show, _waits[0])


def _show(outermost: Wait) -> None:
    long = [wait for wait in _waits if wait.seconds() >= PATIENCE]
    shown = (f"Waiting for {long[-1].what}", int(long[-1].seconds())) if long else NOTHING
    if shown != outermost.shown:
        outermost.line, outermost.shown = outermost.line or new_line(), shown
        outermost.line(*shown)


def _forget() -> None:
    global _waits, _lock, _watcher
    _waits, _lock, _watcher = [], threading.RLock(), None


_logged: set[str] = set()
_waits: list[Wait] = []
_lock = threading.RLock()
_watcher: threading.Thread | None = None
os.register_at_fork(after_in_child=_forget)
