"""The recipe for a Celery worker that runs the tasks in a piece of source."""

import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from labengine.processes.registry import Server
from labkit.servers.broker import Broker

OPTIONS = "--concurrency 2 --loglevel info --without-mingle --without-gossip --without-heartbeat"
# The `celery` command, looking for dead job processes ten times a second and not every five.
CELERY = """
from celery.__main__ import main
from celery.concurrency.asynpool import AsynPool
AsynPool.timers = property(lambda pool: {pool.maintain_pool: 0.1})
main()
"""


class CeleryWorker(Broker):
    """`source` becomes the module `tasks`, and defines `app`. The worker is this handle's alone."""

    kind = "celery"
    title = "the Celery worker"
    port_names = ()
    ready_line = " ready."

    def __init__(self, source: str) -> None:
        self._source = source
        super().__init__()

    def import_tasks(self) -> ModuleType:
        """The same module in this process, as a website would import it."""
        module = ModuleType("tasks")
        SourceFileLoader("tasks", str(self.server.folder / "tasks.py")).exec_module(module)
        return module

    def prepare(self, server: Server, data: Path) -> list[str | Path]:
        (server.folder / "tasks.py").write_text(self._source, encoding="utf-8")
        return [sys.executable, "-u", "-c", CELERY, "--app", "tasks", "worker", *OPTIONS.split()]
