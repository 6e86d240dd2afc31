"""Shut a process in, for good, before it runs a student's code.

Landlock decides which files and ports it may use, and a seccomp filter closes what Landlock leaves
open. A grader asks for this through a variable, which its fork server and servers inherit.
"""

import ctypes
import itertools
import json
import os
import resource
import socket
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from labengine.confine import lab_ports, readable, usage

VARIABLE = "LABKIT_CONFINE"
"""Holds a `Confinement` as JSON."""
OLDEST_LANDLOCK = 4  # the first that governs ports
OWN_PORTS = 16


@dataclass(frozen=True)
class Confinement:
    hidden: list[str]
    """Paths to hide even where they lie inside Python's own folders."""
    grader_port: int
    """Where the lab asks whether it may connect to a port."""

    def make(self) -> None:
        """For every answer, lab and broker that this process starts from now on."""
        os.environ[VARIABLE] = json.dumps(asdict(self))


def obstacle() -> str | None:
    """Why this machine can't confine a process, or None if it can."""
    if sys.platform != "linux":
        return "this is not Linux"
    import landlockpy

    try:
        version = landlockpy.abi_version()
    except OSError:  # a container's own filter
        version = 0
    if version < OLDEST_LANDLOCK:
        return "it needs Landlock from Linux 6.7 or later"
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError):
        return "it needs the system library libseccomp"
    return None


def prepare() -> None:
    """Do the slow part of `enter` once, in a process that will fork."""
    if VARIABLE in os.environ:
        _prepared()


def enter(scratch: Path, ports: Iterable[int], code: Path | None = None) -> None:
    """If a grader asked for it: write only in `scratch`, connect only to `ports`, and read only
    Python, labkit and `code`. Call it before any thread starts; children inherit it.
    """
    if VARIABLE not in os.environ:
        return
    from landlockpy import AccessNet, Ruleset, Scope

    files, listings, syscalls = _prepared()
    _limit_tasks()
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        _grant(rules, [*files, Path("/proc/self"), *([code] if code else [])], listings, [scratch])
        for port in [*ports, *_listen_in_advance()]:
            rules.allow_port(port, AccessNet.CONNECT_TCP)
        rules.restrict()
    _drop_capabilities()
    syscalls.load()


def enter_as_lab(folder: Path) -> None:
    """A grader's lab acts for answers, unpacking their archives and filling in their templates.
    So it too reads only Python and labkit, and writes only in its own folder.
    """
    if VARIABLE not in os.environ:
        return
    from landlockpy import AccessNet, Ruleset

    from labengine.confine import syscalls

    with Ruleset(handled_net=AccessNet.NONE) as rules:
        _grant(rules, [*_readable(), Path("/proc")], [Path("/")], [folder])
        rules.restrict()
    _drop_capabilities()
    syscalls.for_lab().load()
    lab_ports.ask_before_connecting(_request().grader_port)


def enter_as_broker(
    programs: Sequence[Path], reading: Sequence[Path], writing: Sequence[Path], ports: Iterable[int]
) -> None:
    """As an answer is confined, but it may listen. Nothing hidden is read through `programs`."""
    from landlockpy import AccessNet, Ruleset, Scope, abi_version

    from labengine.confine import syscalls

    _limit_tasks()
    scoped = Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET
    with Ruleset(handled_net=AccessNet.CONNECT_TCP, scoped=scoped) as rules:
        _grant(rules, [*_readable(programs), *filter(Path.exists, reading)], [], writing)
        for port in ports:
            rules.allow_port(port, AccessNet.CONNECT_TCP)
        rules.restrict()
    _drop_capabilities()
    syscalls.for_broker(abi_version()).load()


def _request() -> Confinement:
    return Confinement(**json.loads(os.environ[VARIABLE]))


def _readable(programs: Sequence[Path] = ()) -> list[Path]:
    if reason := obstacle():
        raise PermissionError(f"Code can't be confined here: {reason}.")
    return readable.files([Path(path).resolve() for path in _request().hidden], programs)


@cache
def _prepared() -> tuple[list[Path], list[Path], Any]:
    from landlockpy import abi_version

    from labengine.confine import syscalls

    return _readable(), readable.listings(), syscalls.for_answer(abi_version())


def _grant(
    rules: Any, reading: Sequence[Path], listing: Sequence[Path], writing: Sequence[Path]
) -> None:
    from landlockpy import AccessFS

    read = AccessFS.READ_FILE | AccessFS.EXECUTE
    for path in reading:
        rules.allow_path(path, read | AccessFS.READ_DIR if path.is_dir() else read)
    for path in listing:
        rules.allow_path(path, AccessFS.READ_DIR)
    rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
    for path in writing:
        rules.allow_path(path, rules.handled_fs & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))


def _limit_tasks() -> None:
    """In case forks outrun the grader's watch. The limit is on all of a user's threads together."""
    on_this_machine = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
    most, already = on_this_machine + usage.MOST_THREADS, resource.getrlimit(resource.RLIMIT_NPROC)
    if not 0 <= already[0] < most:
        resource.setrlimit(resource.RLIMIT_NPROC, (most, most))


def _listen_in_advance() -> list[int]:
    """pika and paho-mqtt wake their loops by connecting to a free port of their own. Confined code
    can't bind or listen, so hold a few sockets that do, and hand one out when any port will do.
    """

    def bind(own: Any, address: Any) -> None:
        if own.family != socket.AF_INET or address[1]:
            return plain_bind(own, address)
        os.dup2(next(turns).fileno(), own.fileno(), inheritable=False)
        own.settimeout(own.gettimeout())

    def listen(own: Any, *backlog: int) -> None:
        if not own.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
            plain_listen(own, *backlog)

    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(OWN_PORTS)]
    turns = itertools.cycle(listeners)
    plain_bind, plain_listen = socket.socket.bind, socket.socket.listen
    socket.socket.bind, socket.socket.listen = bind, listen  # type: ignore[method-assign]
    return [listener.getsockname()[1] for listener in listeners]


def _drop_capabilities() -> None:
    """An instructor in a container is often root."""
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)  # version 3 of the call, on this process
    if ctypes.CDLL(None, use_errno=True).capset(header, (ctypes.c_uint32 * 6)()):
        raise OSError(ctypes.get_errno(), "capset failed")
