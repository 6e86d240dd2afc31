"""Show a long wait under its notebook cell, and leave nothing there afterwards."""

import sys

from labengine import waiting


def notebook_line() -> waiting.Line:
    # A display, because nbgrader fails a cell that writes to standard error, and printed text
    # can't be taken back. It starts empty, so a tool that ignores updates sees no output at all.
    from IPython.display import display

    handle = display({}, raw=True, display_id=True)

    def show(text: str, seconds: int) -> None:
        handle.update({"text/plain": f"{text} ({seconds} s)"} if text else {}, raw=True)

    return show


def install() -> None:
    if (ipython := sys.modules.get("IPython")) and hasattr(ipython.get_ipython(), "kernel"):
        waiting.new_line = notebook_line
