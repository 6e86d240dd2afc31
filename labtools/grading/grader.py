"""A process that judges one answer at a time, with a lab and brokers that are its alone."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from labengine.confine import sandbox
from labengine.errors import LabkitError
from labengine.judge.verdict import Outcome, Status, Verdict
from labkit import paths
from labkit.classroom.config import Grading
from labtools.grading.course import Course, MasterCopy


class Grader:
    """Its process starts when it is first needed, and again if it has ended."""

    def __init__(self, course: Course) -> None:
        self.confined = not Grading(config=course.config).unconfined
        self._environment = {**os.environ, "LABKIT_HOME": str(paths.home())}
        if self.confined:
            if reason := sandbox.obstacle():
                raise LabkitError(
                    f"Submissions can't be confined on this machine: {reason}. To run them anyway, "
                    "with all your rights, add --unconfined to labkit grade, or put "
                    "c.Grading.unconfined = True in nbgrader_config.py."
                )
            self._environment[sandbox.VARIABLE] = json.dumps(list(map(str, course.secrets())))
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def judge(self, master: MasterCopy, exercise: str, source: str, seed: int) -> Verdict:
        for _ in range(2):
            if self._closed:
                break
            with suppress(EOFError, OSError):
                if self._process is None:
                    self._start()
                self._line.send((master.source, master.version, exercise, source, seed))
                return self._line.recv()
            self._stop()
        story = "The process that judges answers ended."
        return Verdict(exercise, seed, [Outcome("", Status.COULD_NOT_JUDGE, "Lab failure", story)])

    def close(self) -> None:
        """Returns once its servers have stopped."""
        self._closed = True
        self._stop()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "labtools.grading.grader_main", str(theirs.fileno())],
                env=self._environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._line = Connection(ours.detach())

    def _stop(self) -> None:
        if process := self._process:
            process.terminate()
            process.wait()
            self._process = None
