"""Say what a check is doing, once it has taken more than a second."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from labengine.judge.judge import Progress

QUIET_SECONDS = 1


@contextmanager
def showing_progress(in_notebook: bool) -> Iterator[Progress | None]:
    """The line is gone afterwards, so what is saved or piped is the same on any machine."""
    if os.environ.get("LABKIT_PROGRESS") == "0" or not (in_notebook or sys.stderr.isatty()):
        yield None
        return
    due, shown = time.monotonic() + QUIET_SECONDS, False

    def write(line: str) -> None:
        if in_notebook:
            _replace_output(line)
        else:
            print(f"\r\033[K{line[:79]}", end="", file=sys.stderr, flush=True)

    def update(done: int, total: int, title: str) -> None:
        nonlocal due, shown
        if time.monotonic() > due:
            due, shown = time.monotonic() + 0.2, True
            write(f"Playing story {done + 1} of {max(total, done + 1)}: {title}")

    handle: Any = None

    def _replace_output(line: str) -> None:
        from IPython.display import display

        nonlocal handle
        bundle = {"text/plain": line} if line else {}
        if handle:
            handle.update(bundle, raw=True)
        else:
            handle = display(bundle, raw=True, display_id=True)

    try:
        yield update
    finally:
        if shown:
            write("")
