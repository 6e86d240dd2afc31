"""The one mechanism that runs a server as the current user, on free loopback ports."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil
from filelock import FileLock

from labengine import paths
from labengine.confine import sandbox
from labengine.errors import LabError
from labengine.processes import keeper
from labengine.processes.ports import free_ports, listening
from labengine.processes.registry import (
    Server,
    find,
    folder_of,
    is_alive,
    record,
    recorded,
    running,
    start_time,
)
from labengine.waiting import waiting_for

INHERITED: tuple[str, ...] = (
    "PATH",
    "HOME",
    "LANG",
    "LC_ALL",
    "JAVA_HOME",
    "PYTHONPATH",
    "LD_LIBRARY_PATH",
)
INHERITED += (sandbox.VARIABLE,)


@dataclass(frozen=True)
class Launch:
    """A command that stays in the foreground. It inherits only the variables in INHERITED."""

    command: Sequence[str | Path]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """How to run one kind of server. `launch` may write files into `server.folder` first."""

    name: str
    ports: Sequence[str]
    launch: Callable[[Server], Launch]
    ready: Callable[[Server], bool]
    patience: float = 120
    protocol: int = 1
    """A running server that speaks another, as after an upgrade, is replaced."""
    title: str = "a server"
    """What to call it while someone waits for it."""


def ensure(recipe: Recipe, *, pin: bool = False) -> Server:
    """Join the running server or start it. Unless pinned, it ends soon after its last user."""
    folder = folder_of(recipe.name)
    with waiting_for(f"{recipe.title} to start"), _lock(recipe.name):
        (folder / "users").mkdir(exist_ok=True)
        (folder / "users" / (keeper.PINNED if pin else str(os.getpid()))).touch()
        server = find(recipe.name)
        if server and server.protocol == recipe.protocol and recipe.ready(server):
            return server
        _end(recipe.name, grace=0)
        return _start(recipe)


def kill(name: str) -> None:
    """End a server as a power cut would. `ensure` brings it back with its data."""
    with _lock(name):
        _end(name, grace=0)


def stop(name: str) -> None:
    """Ask a server to end, and kill it if it does not."""
    with waiting_for(f"{name} to stop"), _lock(name):
        _end(name, grace=5)
        shutil.rmtree(folder_of(name) / "users", ignore_errors=True)


def stop_all() -> list[str]:
    names = [server.name for server in running()]
    for name in names:
        stop(name)
    sweep(everything=True)
    return names


def sweep(everything: bool = False) -> None:
    """Remove the throwaway servers whose owner has gone, with their folders."""
    for marker in (paths.home() / "servers").glob(f"*/{keeper.THROWAWAY}"):
        if everything or not keeper.has_users(marker.parent):
            _end(marker.parent.name, grace=0)
            shutil.rmtree(marker.parent, ignore_errors=True)


def release() -> None:
    """Give up this process's use of every server, and stop those that nobody else uses."""
    for server in running():
        (server.folder / "users" / str(os.getpid())).unlink(missing_ok=True)
        if not keeper.has_users(server.folder):
            stop(server.name)


def _lock(name: str) -> FileLock:
    folder_of(name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(folder_of(name) / "lock")


def _start(recipe: Recipe) -> Server:
    earlier = recorded(recipe.name)
    ports = free_ports(recipe.ports, earlier.ports if earlier else {})
    planned = Server(recipe.name, ports, earlier.secret if earlier else secrets.token_hex(16))
    launch = recipe.launch(planned)
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    if planned.log.exists():
        planned.log.replace(planned.log.with_name("previous.log"))
    with planned.log.open("wb") as log:
        child = subprocess.Popen(
            [sys.executable, "-I", "-S", keeper.__file__, planned.folder, *launch.command],
            env={**inherited, **launch.env},
            cwd=planned.folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    started = start_time(psutil.Process(child.pid))
    server = replace(planned, pid=child.pid, started=started, protocol=recipe.protocol)
    threading.Thread(target=child.wait, daemon=True).start()
    record(server)

    began = time.monotonic()
    while not recipe.ready(server):
        waited = time.monotonic() - began
        if child.returncode is not None or waited > recipe.patience:
            _end(recipe.name, grace=0)
            raise LabError(f"{recipe.name} did not start. Its log is {server.log}")
        time.sleep(0.005 if waited < 0.5 else 0.02)
    return server


def _end(name: str, grace: float) -> None:
    server = recorded(name)
    doomed = server.processes() if server else []
    if not (server and doomed):
        return
    if grace:
        with suppress(OSError):
            os.killpg(server.pid, signal.SIGTERM)
        _wait(doomed[:1], grace)
    with suppress(OSError):
        os.killpg(server.pid, signal.SIGKILL)
    for process in doomed:  # those that left the group
        with suppress(psutil.Error):
            process.kill()
    _wait(doomed, 10)
    # A killed process shows as ended before its last thread has closed its sockets.
    deadline = time.monotonic() + 2
    while any(map(listening, server.ports.values())) and time.monotonic() < deadline:
        time.sleep(0.01)


def _wait(processes: list[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)
