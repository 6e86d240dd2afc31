"""Limits and confinement for a process that runs someone's code."""

from labengine.confine.limits import Limits

__all__ = ["Limits"]
