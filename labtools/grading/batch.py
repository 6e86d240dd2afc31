"""Grade a whole class: judge in parallel, and record each result as it arrives."""

import os
import shutil
import warnings
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from queue import SimpleQueue

import nbformat
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.utils import parse_utc

from labengine.errors import LabkitError
from labkit.study.records import write_whole
from labtools.grading import feedback, handins, marking, scores
from labtools.grading.course import Course
from labtools.grading.files import RECEIPT
from labtools.grading.grader import Grader
from labtools.grading.handins import HandIn
from labtools.grading.marking import Mark
from labtools.grading.rebuild import rebuild

MOST_JOBS = 4  # each has a lab, and brokers if the assignment needs them

# nbgrader builds a submission before it adds it to the session, which is harmless.
warnings.filterwarnings("ignore", "Object of type .* not in session")


@dataclass
class Result:
    student: str
    standing: scores.Standing
    marks: list[Mark]
    last_name: str | None
    first_name: str | None
    lms_id: str
    remarks: list[str] = field(default_factory=list)


class Batch:
    def __init__(self, course: Course, assignment: str, where: Path, force: bool = False) -> None:
        self._course, self._force = course, force
        Grader(course)  # refuses at once if it can't confine
        self.master = course.master(assignment)
        self._in_place = where.resolve() == course.step("submitted").resolve()
        self.strays: list[str] = []
        if self._in_place:
            self.hand_ins = {s: HandIn(s) for s in handins.collected(course, assignment)}
        else:
            self.hand_ins, self.strays = handins.sort_out(course, assignment, where.resolve())
        if not self.hand_ins:
            raise LabkitError(
                f"{where} holds no submissions of {assignment}. Give a folder with a folder or a "
                "notebook for each student, or a download from Moodle or Canvas."
            )

    def run(self, jobs: int | None = None) -> Generator[Result]:
        jobs = jobs or min(os.process_cpu_count() or 1, MOST_JOBS)
        idle: SimpleQueue[Grader] = SimpleQueue()
        with ExitStack() as stack:
            gradebook = stack.enter_context(self._course.gradebook())
            pool = ThreadPoolExecutor(jobs)
            stack.callback(pool.shutdown)
            for grader in [Grader(self._course) for _ in range(jobs)]:
                idle.put(grader)
                stack.callback(grader.close)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            futures = {pool.submit(self._mark, student, idle): student for student in self.hand_ins}
            for future in as_completed(futures):
                yield self._record(gradebook, futures.pop(future), future.result())

    def _folder(self, step: str, student: str) -> Path:
        return self._course.folder(step, student, self.master.name)

    def _mark(self, student: str, idle: SimpleQueue[Grader]) -> dict[str, NotebookNode]:
        grader, folder = idle.get(), self._folder("submitted", student)
        try:
            if not self._in_place:
                handins.receive(self.hand_ins[student], folder)
            notebooks = rebuild(self.master, folder)
            for name, notebook in notebooks.items():
                marking.mark(notebook, self.master, student, grader, self._earlier(student, name))
            return notebooks
        except Exception as error:  # one submission never stops the batch
            return marking.unmarked(self.master, f"grading failed with {error!r:.200}")
        finally:
            idle.put(grader)

    def _earlier(self, student: str, name: str) -> NotebookNode | None:
        with suppress(OSError, ValueError):
            if not self._force:
                return nbformat.read(self._folder("autograded", student) / f"{name}.ipynb", 4)
        return None

    def _record(
        self, gradebook: Gradebook, student: str, notebooks: dict[str, NotebookNode]
    ) -> Result:
        hand_in = self.hand_ins[student]
        remarks = ["Canvas marks it late"] * hand_in.late
        try:
            timestamp = self._timestamp(student)
        except (OSError, ValueError, OverflowError):
            timestamp = None
            remarks.append("timestamp.txt is not a time, so there is no late penalty")
        person = gradebook.update_or_create_student(student)
        submission = gradebook.update_or_create_submission(
            self.master.name, student, timestamp=timestamp
        )
        entries = {entry.name: entry for entry in submission.notebooks}
        for name, notebook in notebooks.items():
            self._write("autograded", student, f"{name}.ipynb", nbformat.writes(notebook))
            scores.save(notebook, entries[name])
        standing = scores.standing(gradebook, submission, self._course.config)
        for name, notebook in notebooks.items():
            page = feedback.page(notebook, entries[name], standing)
            self._write("feedback", student, f"{name}.html", page)
        cells = [cell for nb in notebooks.values() for cell in marking.graded_cells(nb).values()]
        marks = list(map(marking.mark_of, cells))
        names = person.last_name, person.first_name
        return Result(student, standing, marks, *names, hand_in.lms_id.partition(" ")[2], remarks)

    def _timestamp(self, student: str) -> datetime | None:
        path = self._folder("submitted", student) / "timestamp.txt"
        return parse_utc(path.read_text()[:100].strip()) if path.is_file() else None

    def _write(self, step: str, student: str, name: str, text: str) -> None:
        """With the receipt, which nbgrader needs to return feedback through the exchange."""
        folder = self._folder(step, student)
        write_whole(folder / name, text.encode(errors="replace"))
        (folder / name).chmod(0o644)  # the exchange keeps the mode, and the student must read it
        for receipt in RECEIPT:
            original = self._folder("submitted", student) / receipt
            (folder / receipt).unlink(missing_ok=True)
            with suppress(OSError):
                shutil.copyfile(original, folder / receipt)
