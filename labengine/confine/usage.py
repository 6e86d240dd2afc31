"""What a process and all its descendants use together, for the limits that Linux sets only on one.

It reads /proc, because control groups and namespaces need rights that an instructor may not have.
"""

import ctypes
import mmap
import os
import signal
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MOST_PROCESSES = 200
MOST_THREADS = 3000
LARGEST_SHARED_MAPPING = 16 << 20
SMALLEST_FILE = 16 << 10
"""What an empty file counts as, so that their number is limited too."""
SECONDS_BETWEEN_SCANS = 0.5
SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Allowance:
    memory_megabytes: int
    disk_megabytes: int
    folders: Sequence[Path]
    """Wherever the processes can write."""


@dataclass(frozen=True)
class Member:
    pid: int
    state: str
    parent: int
    group: int
    threads: int
    started: int
    resident: int

    def is_same(self, other: "Member | None") -> bool:
        return other is not None and other.started == self.started


def adopt_orphans() -> None:
    """From now on, no descendant of this process can leave its tree."""
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


class ProcessTree:
    """Its root leads a session, and has called `adopt_orphans`."""

    def __init__(self, root: int) -> None:
        self._members = {root: first} if (first := read_process(root)) else {}
        self._strangers: set[int] = set()
        self._looked = self._scanned = time.monotonic()

    def members(self) -> list[Member]:
        """A process is read only when it is new or ours, so a look takes about a millisecond."""
        present = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        # After a pause, an id may have passed to another process.
        self._strangers &= present if time.monotonic() < self._looked + 5 else set()
        found = {m.pid: m for pid in present - self._strangers if (m := read_process(pid))}
        ours = {m.pid for m in self._members.values() if m.is_same(found.get(m.pid))}
        while born := {m.pid for m in found.values() if m.parent in ours} - ours:
            ours |= born
        known = {0, *found, *self._strangers}  # one whose parent has just ended is read again
        self._strangers |= {m.pid for m in found.values() if m.parent in known} - ours
        self._members, self._looked = {pid: found[pid] for pid in ours}, time.monotonic()
        return list(self._members.values())

    def excess(self, allowance: Allowance) -> str | None:
        """The limit that they have passed, such as "200 processes"."""
        members = self.members()
        living = [member for member in members if member.state != "Z" or member.threads > 1]
        if len(living) > MOST_PROCESSES:
            return f"{MOST_PROCESSES} processes"
        if sum(member.threads for member in members) > MOST_THREADS:
            return f"{MOST_THREADS:,} threads"
        memory, disk = allowance.memory_megabytes << 20, allowance.disk_megabytes << 20
        unnamed: dict[int, int] = {}
        shared: set[bytes] = set()
        if scanning := time.monotonic() > self._scanned + SECONDS_BETWEEN_SCANS:
            for member in living:
                with suppress(OSError):
                    unnamed |= _deleted_files(member.pid)
                    shared |= _shared_mappings(member.pid)
        memory -= len(shared) * LARGEST_SHARED_MAPPING
        # The quick sum counts a page again for each process that shares it.
        # Shares shift while processes start and end, so a sum must be too large twice.
        if sum(m.resident for m in living) > memory and all(
            sum(map(_own_share, living)) > memory for _ in range(2)
        ):
            return f"{allowance.memory_megabytes:,} MB of memory"
        if scanning:
            self._scanned = time.monotonic()
            if _hold_over(disk - sum(unnamed.values()), allowance.folders):
                return f"{allowance.disk_megabytes:,} MB of files"
        return None

    def kill(self) -> None:
        """By group, which no fork can outrun, and which confined code can't leave."""
        _kill_groups(self._members.values())  # at once: a runaway makes every look slower
        _kill_groups(self.members())


def _kill_groups(members: Iterable[Member]) -> None:
    done = {os.getpgrp()}
    for member in members:
        if member.group not in done and member.is_same(read_process(member.pid)):
            done.add(member.group)
            with suppress(OSError):
                os.killpg(member.group, signal.SIGKILL)


def read_process(pid: int) -> Member | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            fields = file.read(2000).rpartition(b")")[2].split()
        *numbers, pages = (int(fields[place]) for place in (1, 2, 17, 19, 21))
    except (OSError, IndexError):
        return None
    parent, group, threads, started = numbers
    return Member(pid, fields[0].decode(), parent, group, threads, started, pages * mmap.PAGESIZE)


def _own_share(member: Member) -> int:
    with suppress(OSError, IndexError):
        summary = Path(f"/proc/{member.pid}/smaps_rollup").read_text()
        return int(summary.partition("\nPss:")[2].split()[0]) << 10
    now = read_process(member.pid)  # it has ended, unless it hides the summary
    return now.resident if now else 0


def _deleted_files(pid: int) -> dict[int, int]:
    """The size of each that it holds open, by inode."""
    sizes = {}
    for name in os.listdir(f"/proc/{pid}/fd"):
        with suppress(OSError):
            file = os.stat(f"/proc/{pid}/fd/{name}")
            if stat.S_ISREG(file.st_mode) and not file.st_nlink:
                sizes[file.st_ino] = file.st_blocks * 512
    return sizes


def _shared_mappings(pid: int) -> set[bytes]:
    """The inodes of the anonymous ones. Their pages stay in use when they are not resident."""
    lines = Path(f"/proc/{pid}/maps").read_bytes().splitlines()
    return {line.split()[4] for line in lines if line.endswith(b" /dev/zero (deleted)")}


def _hold_over(room: int, folders: Sequence[Path]) -> bool:
    """A folder that can't be read, or lies too deep, could hold anything."""
    try:
        for size in _sizes(folders):
            if (room := room - size) < 0:
                break
    except OSError:
        return True
    return room < 0


def _sizes(folders: Sequence[Path]) -> Iterator[int]:
    unread = list(map(str, folders))
    while unread:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(unread.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    yield max(entry.stat(follow_symlinks=False).st_blocks * 512, SMALLEST_FILE)
                    if entry.is_dir(follow_symlinks=False):
                        unread.append(entry.path)
