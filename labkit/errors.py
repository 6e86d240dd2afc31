"""Errors that carry a sentence for the person at the keyboard."""

from labengine.errors import LabError, LabkitError

__all__ = ["LabError", "LabkitError"]
