"""The files that confined code may read: what it takes to run Python and labkit, and no more."""

import site
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

FLOORS = [Path(__file__).resolve().parents[2] / name for name in ("labengine", "labkit")]
PACKAGED_COURSE = FLOORS[-1] / "course"
IN_A_PREFIX = "bin sbin lib lib64 libexec pyvenv.cfg ssl share/zoneinfo share/ca-certificates"
SETTINGS = (
    "gai.conf group host.conf hosts issue ld.so.cache localtime mime.types nsswitch.conf passwd "
    "protocols resolv.conf services ssl/certs ssl/openssl.cnf"
)
OTHERS = "/dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu"


def files(hidden: Sequence[Path], programs: Sequence[Path] = ()) -> list[Path]:
    """Files and whole folders. None holds anything `hidden`, or the packaged course."""
    prefixes = ("/", "/usr", "/usr/local", sys.base_prefix, sys.prefix)
    wanted = [
        *(Path(prefix, name) for prefix in prefixes for name in IN_A_PREFIX.split()),
        *(Path("/etc", name) for name in SETTINGS.split()),
        *map(Path, OTHERS.split()),
        *listings(),
        *programs,
    ]
    trees = {path.resolve() for path in wanted if path.exists()}
    return [path for tree in sorted(trees) for path in _except(tree, [*hidden, PACKAGED_COURSE])]


def listings() -> list[Path]:
    """Folders that `import` must be able to list, even when part of one is hidden."""
    packages = [Path(folder) for folder in sys.path if Path(folder).name == "site-packages"]
    return [
        path for path in {*FLOORS, *packages, *map(Path, site.getsitepackages())} if path.is_dir()
    ]


def _except(tree: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock can only grant, so a folder with a secret in it is granted piece by piece."""
    if tree in hidden or tree.is_symlink():
        return
    if not any(path.is_relative_to(tree) and path.exists() for path in hidden):
        yield tree
        return
    for child in tree.iterdir():
        yield from _except(child, hidden)
