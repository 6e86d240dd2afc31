"""Seccomp filters for the ways out of a sandbox that Landlock does not govern."""

import ctypes
import errno
import fcntl
import mmap
import os
import socket
import struct

from pyseccomp import ALLOW, EQ, ERRNO, GT, MASKED_EQ, NE, Arg, SyscallFilter

from labengine.confine.usage import LARGEST_SHARED_MAPPING

REFUSE, IGNORE = ERRNO(errno.EPERM), ERRNO(0)

# These succeed and do nothing, so that `shutil.copy` and `subprocess` still work.
CHANGE_A_FILES_DETAILS = (
    "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat "
    "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
)
NEWER_THAN_LIBSECCOMP = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "setattr": 469}
LEAVE_THE_PROCESS_GROUP = "setsid setpgid"

REACH_OTHER_PROGRAMS = (
    "io_uring_setup bpf perf_event_open keyctl add_key request_key unshare setns "
    "shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl "
    "mq_open mq_unlink setpriority ioprio_set"
)
CHANGE_A_PROCESS = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"
SIGNAL_A_PROCESS = "kill tkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
LANDLOCK_WITH_SIGNALS = 6
# A file's owner is signalled when it is ready. The numbers are those of F_SETOWN_EX, FIOSETOWN
# and SIOCSPGRP.
NAME_A_FILES_OWNER = {"fcntl": (fcntl.F_SETOWN, fcntl.F_SETSIG, 15), "ioctl": (0x8901, 0x8902)}
MEMFD_SECRET = 447
SET_DUMPABLE, SET_SECCOMP, SET_NO_NEW_PRIVILEGES, FILTER_MODE = 4, 22, 38, 2

_libc = ctypes.CDLL(None, use_errno=True)


class CompiledFilter:
    """Compiling is the slow part, so a process that forks does it once."""

    def __init__(self, rules: SyscallFilter) -> None:
        reading, writing = os.pipe()  # there may be nowhere to write a file, and it is 2 kB
        with open(reading, "rb") as source:
            with open(writing, "wb") as sink:
                rules.export_bpf(sink)
            code = source.read()
        self._code = ctypes.create_string_buffer(code)
        self._program = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))

    def load(self) -> None:
        on, mode, none = map(ctypes.c_ulong, (1, FILTER_MODE, 0))
        if _libc.prctl(SET_NO_NEW_PRIVILEGES, on, none, none, none) or _libc.prctl(
            SET_SECCOMP, mode, self._program, none, none
        ):
            raise OSError(ctypes.get_errno(), "The seccomp filter did not load")


def for_lab() -> CompiledFilter:
    return CompiledFilter(_leaving_files_alone())


def for_broker(landlock: int) -> CompiledFilter:
    rules = _leaving_programs_alone(landlock)
    if landlock < LANDLOCK_WITH_SIGNALS:  # Java signals its own threads
        rules.add_rule(REFUSE, "tgkill", Arg(0, NE, os.getpid()))
    return CompiledFilter(rules)


def for_answer(landlock: int) -> CompiledFilter:
    rules = _leaving_programs_alone(landlock)
    if landlock < LANDLOCK_WITH_SIGNALS:
        rules.add_rule(REFUSE, "tgkill")
    rules.add_rule(REFUSE, "listen")  # on an unbound socket it takes a port, on every interface
    _only_what_can_be_measured(rules)
    return CompiledFilter(rules)


def _leaving_files_alone() -> SyscallFilter:
    rules = SyscallFilter(ALLOW)
    for call in [*CHANGE_A_FILES_DETAILS.split(), *NEWER_THAN_LIBSECCOMP.values()]:
        rules.add_rule(IGNORE, call)
    return rules


def _leaving_programs_alone(landlock: int) -> SyscallFilter:
    rules = _leaving_files_alone()
    for name in LEAVE_THE_PROCESS_GROUP.split():
        rules.add_rule(IGNORE, name)
    for name in REACH_OTHER_PROGRAMS.split():
        rules.add_rule(REFUSE, name)
    for name in CHANGE_A_PROCESS.split():
        rules.add_rule(REFUSE, name, Arg(0, NE, 0))  # 0 is the caller itself
    for name, commands in NAME_A_FILES_OWNER.items():
        for command in commands:
            rules.add_rule(REFUSE, name, _int_is(1, command))
    if landlock < LANDLOCK_WITH_SIGNALS:
        for name in SIGNAL_A_PROCESS.split():
            rules.add_rule(REFUSE, name)
    _only_plain_tcp(rules)
    return rules


def _only_plain_tcp(rules: SyscallFilter) -> None:
    """Landlock's rules about ports hold for `connect` on a TCP socket."""
    for family in set(range(socket.AF_INET6)) - {socket.AF_INET}:
        rules.add_rule(REFUSE, "socket", Arg(0, EQ, family))
    rules.add_rule(REFUSE, "socket", Arg(0, GT, socket.AF_INET6))
    rules.add_rule(REFUSE, "socket", Arg(2, GT, socket.IPPROTO_TCP))
    for kind in set(range(16)) - {socket.SOCK_STREAM}:
        for name in ("socket", "socketpair"):
            rules.add_rule(REFUSE, name, Arg(1, MASKED_EQ, 15, kind))
    for name, place in [("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)]:
        rules.add_rule(REFUSE, name, _has_flags(place, socket.MSG_FASTOPEN))


def _only_what_can_be_measured(rules: SyscallFilter) -> None:
    """Shared memory escapes a process's own limit, and `usage` must be able to count the rest."""
    shared = _has_flags(3, mmap.MAP_SHARED | mmap.MAP_ANONYMOUS)
    rules.add_rule(REFUSE, "mmap", Arg(1, GT, LARGEST_SHARED_MAPPING), shared)
    for call in ("memfd_create", MEMFD_SECRET):
        rules.add_rule(REFUSE, call)
    rules.add_rule(REFUSE, "prctl", _int_is(0, SET_DUMPABLE))  # it would close /proc/PID
    rules.add_rule(ERRNO(errno.EOPNOTSUPP), "fallocate")  # it fills a disk between two looks


def _int_is(place: int, value: int) -> Arg:
    """The kernel ignores the upper half of an `int`, so a filter must too."""
    return Arg(place, MASKED_EQ, 0xFFFFFFFF, value)


def _has_flags(place: int, flags: int) -> Arg:
    return Arg(place, MASKED_EQ, flags, flags)
