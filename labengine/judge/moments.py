"""The points in an answer's process at which trouble can strike: around each call it makes."""

from collections.abc import Callable


def _ignore(kind: str, name: str, side: str) -> None:
    pass


listener: Callable[[str, str, str], None] = _ignore
"""An answer's process puts its own here."""


def reach(kind: str, name: str, side: str = "before") -> None:
    """May pause, and may never return. Outside an answer's process it does nothing."""
    listener(kind, name, side)
