"""Shut a process in, for good, before it runs a student's code.

Landlock decides which files and ports it may use, and a seccomp filter closes what Landlock leaves
open. A grader asks for this through a variable, which its fork server and its lab inherit.
"""

import ctypes
import itertools
import json
import os
import socket
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from labengine.confine import readable

VARIABLE = "LABKIT_CONFINE"
"""A JSON list of the paths to hide even where they lie inside Python's own folders."""
OLDEST_LANDLOCK = 4  # the first that governs ports
OWN_PORTS = 16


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
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        _grant(rules, [*files, Path("/proc/self"), *([code] if code else [])], listings, scratch)
        for port in ports:
            rules.allow_port(port, AccessNet.CONNECT_TCP)
        for port in _reserve_own_ports():
            rules.allow_port(port, AccessNet.CONNECT_TCP | AccessNet.BIND_TCP)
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
        _grant(rules, [*_prepared()[0], Path("/proc")], [Path("/")], folder)
        rules.restrict()
    _drop_capabilities()
    syscalls.for_files().load()


def _grant(rules: Any, files: list[Path], listings: list[Path], scratch: Path) -> None:
    from landlockpy import AccessFS

    read = AccessFS.READ_FILE | AccessFS.EXECUTE
    for path in files:
        rules.allow_path(path, read | AccessFS.READ_DIR if path.is_dir() else read)
    for path in listings:
        rules.allow_path(path, AccessFS.READ_DIR)
    rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
    rules.allow_path(scratch, rules.handled_fs & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))


@cache
def _prepared() -> tuple[list[Path], list[Path], Any]:
    import landlockpy

    from labengine.confine import syscalls

    if reason := obstacle():
        raise PermissionError(f"Code can't be confined here: {reason}.")
    hidden = [Path(path).resolve() for path in json.loads(os.environ[VARIABLE])]
    return (
        readable.files(hidden),
        readable.listings(),
        syscalls.for_everything(landlockpy.abi_version()),
    )


def _reserve_own_ports() -> list[int]:
    """pika and paho-mqtt wake their loops by connecting to a free port of their own. Landlock must
    know every port beforehand, so hold a few, and hand those out whenever any port will do.
    """

    def bind(own: Any, address: Any) -> None:
        own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        plain_bind(own, (address[0], address[1] or next(turns), *address[2:]))

    ports = []
    for _ in range(OWN_PORTS):
        holder = socket.socket()
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        ports.append(holder.getsockname()[1])
        holder.detach()
    plain_bind, turns = socket.socket.bind, itertools.cycle(ports)
    socket.socket.bind = bind  # type: ignore[method-assign]
    return ports


def _drop_capabilities() -> None:
    """An instructor in a container is often root."""
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)  # version 3 of the call, on this process
    if ctypes.CDLL(None, use_errno=True).capset(header, (ctypes.c_uint32 * 6)()):
        raise OSError(ctypes.get_errno(), "capset failed")
