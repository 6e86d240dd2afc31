"""Start, find and stop local servers: the one mechanism behind every recipe."""

from labengine.processes.lifecycle import Launch, Recipe, ensure, kill, release, stop, stop_all
from labengine.processes.ports import listening
from labengine.processes.registry import Server, find, known, running

__all__ = [
    "Launch",
    "Recipe",
    "Server",
    "ensure",
    "find",
    "kill",
    "known",
    "listening",
    "release",
    "running",
    "stop",
    "stop_all",
]
