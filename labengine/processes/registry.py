"""Which servers this user has, and whether each still runs. Every process reads the same files."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from labengine import paths


@dataclass(frozen=True)
class Server:
    """One run of a recipe. Its folder, and its ports while they are free, outlast a restart."""

    name: str
    ports: dict[str, int]
    secret: str
    pid: int = 0
    started: float = 0.0
    protocol: int = 1

    @property
    def folder(self) -> Path:
        return folder_of(self.name)

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    def keeper(self) -> psutil.Process | None:
        """None once it has ended."""
        with suppress(psutil.Error):
            top = psutil.Process(self.pid)
            if self.pid and start_time(top) == self.started and is_alive(top):
                return top
        return None

    def processes(self) -> list[psutil.Process]:
        """Its keeper and everything below that."""
        with suppress(psutil.Error):
            if top := self.keeper():
                return [top, *top.children(recursive=True)]
        return []


def find(name: str) -> Server | None:
    """The server of that name, if it is running."""
    server = recorded(name)
    return server if server and server.keeper() else None


def known() -> list[Server]:
    """Those that run, and those that have ended and would come back on the same ports."""
    found = (recorded(folder.name) for folder in sorted((paths.home() / "servers").glob("*/")))
    return [server for server in found if server]


def running() -> list[Server]:
    return [server for server in known() if server.keeper()]


def folder_of(name: str) -> Path:
    return paths.home() / "servers" / name


def record(server: Server) -> None:
    state = server.folder / "state.new"
    state.touch(mode=0o600)
    state.write_text(json.dumps(asdict(server)))
    state.replace(server.folder / "state.json")


def recorded(name: str) -> Server | None:
    try:
        return Server(**json.loads((folder_of(name) / "state.json").read_text()))
    except (OSError, ValueError, TypeError):
        return None


def start_time(process: psutil.Process) -> float:
    """Tells a process from a later one with its id. On Linux it survives a clock change."""
    return round(process.create_time() - (psutil.boot_time() if psutil.LINUX else 0), 2)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
