"""Run a grader's broker confined. An answer may be its administrator, and so act through it.

python -m labengine.confine.broker SETTINGS COMMAND...
"""

import json
import os
import signal
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from labengine.confine import sandbox

IN_AN_INSTALLATION = "bin sbin lib lib64 libexec conf release plugins escript"
SYSTEM = "/proc /sys/fs/cgroup /sys/kernel/mm /sys/devices/system"


def confined(
    command: Sequence[str | Path], ports: Iterable[int], downloads: Path
) -> list[str | Path]:
    """If a grader asked for it, the command is changed to write only in `data` and `tmp` under its
    working folder, and to connect only to `ports`."""
    if sandbox.VARIABLE not in os.environ:
        return list(command)
    programs = [part for part in command if isinstance(part, Path) and os.access(part, os.X_OK)]
    settings = {
        "ports": list(ports),
        "programs": [str(folder) for program in programs for folder in _installation(program)],
        "downloads": [str(path.resolve()) for path in downloads.glob("*")],
    }
    return [sys.executable, "-P", "-m", __name__, json.dumps(settings), *command]


def _installation(program: Path) -> list[Path]:
    above = [*program.parents, *program.resolve().parents]
    prefixes = {folder.parent for folder in above if folder.name in ("bin", "sbin", "lib")}
    return [prefix / name for prefix in prefixes for name in IN_AN_INSTALLATION.split()]


def main(settings: dict, command: list[str]) -> None:
    data, scratch = Path("data").absolute(), Path("tmp").absolute()
    for folder in (data, scratch):
        folder.mkdir(exist_ok=True)
    os.environ.update(TMPDIR=str(scratch), JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=tmp")
    sandbox.enter_as_broker(
        programs=[*map(Path, settings["programs"]), *Path("/etc").glob("java*")],
        reading=[Path.cwd(), *map(Path, [*settings["downloads"], *SYSTEM.split()])],
        writing=[data, scratch],
        ports=settings["ports"],
    )
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a program inherits that
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), sys.argv[2:])
