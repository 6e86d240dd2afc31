"""The program that a Grader runs. It ends, with its servers, when it is idle or its owner goes."""

import itertools
import os
import signal
import sys
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from labengine import processes
from labengine.confine import sandbox
from labengine.judge.judge import judge
from labengine.judge.verdict import Outcome, Status, Verdict
from labkit import paths
from labkit.study.catalogue import Assignment
from labkit.views.verdict import headline

IDLE_SECONDS = 120
_proven: set[tuple[str, str]] = set()


def move_into_own_home() -> BaseFileLock:
    """The first that no other grader has. It keeps its caches, and shares the downloads."""
    (jars := paths.home() / "jars").mkdir(exist_ok=True)
    for number in itertools.count(1):
        (home := paths.home() / "graders" / str(number)).mkdir(parents=True, exist_ok=True)
        with suppress(Timeout):
            (lock := FileLock(home / "lock", timeout=0)).acquire()
            break
    with suppress(FileExistsError):
        (home / "jars").symlink_to(jars)
    os.environ["LABKIT_HOME"] = str(home)
    return lock


@cache
def assignment(folder: Path, version: str) -> Assignment:
    return Assignment(folder)


def judge_fairly(folder: Path, version: str, name: str, source: str, seed: int) -> Verdict:
    """A failure stands only if it can't be the machine's fault."""
    exercise = assignment(folder, version).exercises[name]
    verdict = judge(exercise, source, seed)
    if verdict.decisive.anomaly == "Lab failure":  # the next scenario starts it again
        verdict = judge(exercise, source, seed)
    if verdict.status is not Status.FAILED:
        return verdict

    def undecided(cause: str, story: str) -> Verdict:
        return Verdict(name, seed, [Outcome("", Status.COULD_NOT_JUDGE, cause, story)])

    denied = [o for o in verdict.outcomes if o.anomaly == "Raised PermissionError"]
    if denied and sandbox.VARIABLE in os.environ:
        story = "Your answer reached for a file or address that is closed during grading. "
        return undecided("Confined", story + denied[0].story)
    if (version, name) not in _proven:
        own = judge(exercise, assignment(folder, version).answer_cells()[name], seed)
        if not own.passed:  # its story may quote the solution, so it stays out of the feedback
            print(f"Your own answer to {name}: {' '.join(headline(own))}", file=sys.stderr)
            return undecided("Check failure", "The instructor's own answer did not pass either.")
        _proven.add((version, name))
    return verdict


def leave(*_: object) -> None:
    sys.exit()


def main(line: Connection) -> None:
    lock = move_into_own_home()
    signal.signal(signal.SIGTERM, leave)
    try:
        processes.stop_all()  # any that a killed grader left may not be confined
        with suppress(EOFError, ConnectionError):
            while line.poll(IDLE_SECONDS):
                line.send(judge_fairly(*line.recv()))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for server in processes.running():
            processes.kill(server.name)
        lock.release()


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
