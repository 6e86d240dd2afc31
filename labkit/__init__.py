"""Support for the Decoupled course. Names load on first use, so importing labkit is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labkit import waiting

if TYPE_CHECKING:
    from labkit.lab import Lab
    from labkit.study.checking import check, hint, solution
    from labkit.study.progress import progress
    from labkit.views.quiz import quiz

__all__ = ["Lab", "check", "hint", "progress", "quiz", "solution"]

_MODULES = {
    "Lab": "labkit.lab",
    "check": "labkit.study.checking",
    "hint": "labkit.study.checking",
    "progress": "labkit.study.progress",
    "quiz": "labkit.views.quiz",
    "solution": "labkit.study.checking",
}

waiting.install()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'labkit' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
