"""Errors that carry a sentence for the person at the keyboard."""


class LabkitError(Exception):
    """Something the user can act on. Notebooks and the command line show only its message."""

    def _render_traceback_(self) -> list[str]:
        return [f"{type(self).__name__}: {self}"]


class LabError(LabkitError):
    """A server could not be started or has stopped. It is never an answer's fault."""
