"""A seccomp filter for the ways out of a sandbox that Landlock does not govern."""

import errno
import fcntl
import socket

from pyseccomp import ALLOW, EQ, ERRNO, GT, MASKED_EQ, NE, Arg, SyscallFilter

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
SIGNAL_A_PROCESS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
LANDLOCK_WITH_SIGNALS = 6


def for_files() -> SyscallFilter:
    rules = SyscallFilter(ALLOW)
    for call in [*CHANGE_A_FILES_DETAILS.split(), *NEWER_THAN_LIBSECCOMP.values()]:
        rules.add_rule(IGNORE, call)
    return rules


def for_everything(landlock: int) -> SyscallFilter:
    rules = for_files()
    for name in LEAVE_THE_PROCESS_GROUP.split():
        rules.add_rule(IGNORE, name)
    for name in REACH_OTHER_PROGRAMS.split():
        rules.add_rule(REFUSE, name)
    for name in CHANGE_A_PROCESS.split():
        rules.add_rule(REFUSE, name, Arg(0, NE, 0))  # 0 is the caller itself
    if landlock < LANDLOCK_WITH_SIGNALS:
        for name in SIGNAL_A_PROCESS.split():
            rules.add_rule(REFUSE, name)
        rules.add_rule(REFUSE, "fcntl", Arg(1, MASKED_EQ, 0xFFFFFFFF, fcntl.F_SETSIG))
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
        rules.add_rule(REFUSE, name, Arg(place, MASKED_EQ, *[socket.MSG_FASTOPEN] * 2))
