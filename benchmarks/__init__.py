"""Measurements, one subject to a module. Each has `measure()`, which yields rows."""

import time
from collections.abc import Callable
from typing import NamedTuple

from labengine import processes


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def megabytes(server_name: str) -> float:
    """The resident memory of a running server, with all its processes."""
    server = processes.find(server_name)
    assert server
    return sum(process.memory_info().rss for process in server.processes()) / 1e6
