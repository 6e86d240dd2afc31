"""The programs that come from the system's package manager, and where to find them."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from labengine.errors import LabError


@dataclass(frozen=True)
class SystemProgram:
    apt: str
    brew: str
    folders: tuple[str, ...] = ()
    """Searched before PATH."""


PROGRAMS = {
    "haproxy": SystemProgram("haproxy", "haproxy", ("/usr/sbin",)),
    # Debian's wrapper on PATH refuses ordinary users.
    "rabbitmq-server": SystemProgram("rabbitmq-server", "rabbitmq", ("/usr/lib/rabbitmq/bin",)),
    "epmd": SystemProgram("rabbitmq-server", "erlang"),
    "redis-server": SystemProgram("redis-server", "redis"),
    "javac": SystemProgram("default-jdk-headless", "openjdk"),
    "mvn": SystemProgram("maven", "maven"),
}


def locate(name: str) -> Path | None:
    program = PROGRAMS[name]
    cellars = [
        f"{prefix}/opt/{program.brew}/{folder}"
        for prefix in ("/opt/homebrew", "/usr/local")
        for folder in ("bin", "sbin")
    ]
    folders = [*program.folders, *cellars, os.environ.get("PATH", "")]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found else None


def require(name: str) -> Path:
    if found := locate(name):
        return found
    raise LabError(f"This cell needs {name}, which is not installed. Run: ./course install")
