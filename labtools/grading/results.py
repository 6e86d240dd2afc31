"""Each student's score and status. Every table, page and feedback file shows what this decides."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from nbgrader.api import (
    Grade,
    Gradebook,
    Student,
    SubmittedAssignment,
    SubmittedNotebook,
)
from sqlalchemy.orm import selectinload

from labtools.grading import files, lateness, owners
from labtools.grading.course import Course
from labtools.grading.layout import CHOICE
from labtools.grading.origin import Origin
from labtools.grading.roster import Roster
from labtools.grading.schema import GradedWork


class ResultStatus(StrEnum):
    GRADED = "graded"
    REVIEW = "review"
    MISSING = "missing"


@dataclass(frozen=True)
class Part:
    """One graded cell."""

    notebook: str
    cell: str
    score: float | None
    max_score: float
    is_by_hand: bool
    needs_review: bool
    note: str

    @property
    def name(self) -> str:
        return self.cell.removeprefix("check-")


@dataclass(frozen=True)
class Result:
    student: str
    last_name: str | None
    first_name: str | None
    email: str | None
    lms_id: str | None
    max_score: float
    status: ResultStatus
    note: str = ""
    timestamp: datetime | None = None
    parts: list[Part] = field(default_factory=list)
    """Empty until something has been graded."""
    penalties: dict[str, float] = field(default_factory=dict)
    """By notebook."""

    @property
    def notebooks(self) -> list[str]:
        return list(self.penalties)

    @property
    def raw_score(self) -> float | None:
        """Like the score, None unless the status is `graded`."""
        is_graded = self.status is ResultStatus.GRADED
        return sum(part.score or 0 for part in self.parts) if is_graded else None

    @property
    def penalty(self) -> float | None:
        return sum(self.penalties.values()) if self.penalties else None

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else self.raw_score - (self.penalty or 0)


class Results:
    """Of one assignment that is in the gradebook."""

    def __init__(self, course: Course, gradebook: Gradebook, assignment: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, assignment
        entry = gradebook.find_assignment(assignment)
        self._max_score = entry.max_score
        notebooks = selectinload(SubmittedAssignment.notebooks)
        self._submissions = (
            gradebook.db.query(SubmittedAssignment, GradedWork.digest)
            .outerjoin(GradedWork, GradedWork.submission_id == SubmittedAssignment.id)
            .filter(SubmittedAssignment.assignment_id == entry.id)
            .options(notebooks.joinedload(SubmittedNotebook.grades))
            .options(notebooks.joinedload(SubmittedNotebook.comments))
        )
        self._penalties = lateness.Penalties(course.config)
        self._has_new_penalties = False
        self._roster = Roster(gradebook)

    def everyone(self) -> dict[str, Result]:
        """Whoever is in the gradebook or has handed something in, by id."""
        people = {person.id: person for person in self._gradebook.students}
        graded = {row[0].student_id: row for row in self._submissions}
        results = {
            student: self._result(
                people.get(student) or Student(id=student), *graded.get(student, ())
            )
            for student in sorted({*people, *self._course.collected(self._name)})
        }
        self._save_penalties()
        return results

    def of(self, student: str) -> Result:
        person = self._gradebook.db.get(Student, student) or Student(id=student)
        graded = self._submissions.filter(SubmittedAssignment.student_id == student).all()
        result = self._result(person, *(graded[0] if graded else ()))
        self._save_penalties()
        return result

    def _save_penalties(self) -> None:
        if self._has_new_penalties:
            self._gradebook.db.commit()
            self._has_new_penalties = False

    def _result(
        self,
        person: Student,
        submission: SubmittedAssignment | None = None,
        digest: str | None = None,
    ) -> Result:
        student = person.id
        folder = self._course.folder("submitted", student, self._name)
        origin = Origin.of(folder, student)
        lms_id = origin.number if origin and origin.lms_id else person.lms_user_id
        about = (student, person.last_name, person.first_name, person.email, lms_id)
        if not submission:
            if not folder.is_dir():
                return Result(*about, self._max_score, ResultStatus.MISSING)
            note, time = "handed in, but not graded yet", lateness.handed_in(folder)
            return Result(*about, self._max_score, ResultStatus.REVIEW, note, time)
        self._has_new_penalties |= self._penalties.settle(submission)
        parts = list(_parts(submission))
        doubts = [
            *self._doubts_of_owner(student, origin),
            *self._doubts(submission, digest, origin),
        ]
        notes = [*doubts, *(f"{part.name}: {part.note}" for part in parts if part.note)]
        notes += ["Canvas marks it late"] * bool(origin and origin.is_late)
        if self._roster and student not in self._roster and not doubts:
            notes.append("not on the roster")
        needs_review = doubts or any(part.needs_review for part in parts)
        return Result(
            *about,
            self._max_score,
            ResultStatus.REVIEW if needs_review else ResultStatus.GRADED,
            "; ".join(notes),
            submission.timestamp,
            parts,
            {n.name: n.late_submission_penalty or 0 for n in submission.notebooks},
        )

    @cached_property
    def _matched(self) -> dict[tuple[str, str], str]:
        return self._roster.match(filter(None, owners.origins(self._course, self._name).values()))

    def _doubts_of_owner(self, student: str, origin: Origin | None) -> Iterator[str]:
        if not origin or (right := self._matched.get(origin.key)) == student:
            return
        if right:
            yield f"the roster says that this is the work of {right}"
        elif origin.is_mixed:
            yield f"the folder could be one student's or a section's. {CHOICE.rstrip('.')}"
        elif self._roster.fitting(origin):
            yield "more than one student has this name"
        elif student in self._roster or (
            self._roster.is_imported and origin.lms_id and not origin.is_anonymous
        ):
            sender = f"Canvas ID {origin.number}" if origin.lms == "canvas" else "this name"
            yield f"{sender} is not on the roster"

    def _doubts(
        self, submission: SubmittedAssignment, digest: str | None, origin: Origin | None
    ) -> Iterator[str]:
        folder = self._course.folder("submitted", submission.student_id, self._name)
        has_changed = digest and folder.is_dir() and digest != files.digest_in(folder)
        is_dated = submission.timestamp or (
            origin and origin.lms == "canvas" and not origin.is_late
        )
        if has_changed or lateness.handed_in(folder) not in (None, submission.timestamp):
            yield "handed in again since it was graded"
        elif not is_dated and self._penalties.depend_on_time(submission):
            yield "no time of hand-in is known for the late penalty: give one with --received"
        if any(notebook.flagged for notebook in submission.notebooks):
            yield "flagged in Formgrader"


def _parts(submission: SubmittedAssignment) -> Iterator[Part]:
    for notebook in sorted(submission.notebooks, key=lambda notebook: notebook.name):
        reasons = {comment.name: comment.auto_comment for comment in notebook.comments}
        for grade in sorted(notebook.grades, key=lambda grade: grade.name):
            is_by_hand = grade.manual_score is not None
            has_score = is_by_hand or grade.auto_score is not None
            yield Part(
                notebook.name,
                grade.name,
                grade.score if has_score else None,
                grade.cell.max_score,
                is_by_hand,
                grade.needs_manual_grade or not has_score,
                _note(grade, reasons.get(grade.name.removeprefix("check-")) or ""),
            )


def _note(grade: Grade, reason: str) -> str:
    if grade.manual_score is not None:
        return "marked by hand" + ", and flagged for another look" * grade.needs_manual_grade
    if grade.auto_score is None:
        return reason or "to be marked by hand"
    return "its points have changed since it was graded" if grade.needs_manual_grade else reason
