"""`nbgrader export`, with its own columns and two more."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from labtools.grading import sheets
from labtools.grading.course import Course
from labtools.grading.results import Results

COLUMNS = (
    "assignment duedate timestamp student_id last_name first_name email "
    "raw_score late_submission_penalty score max_score status note"
)


class Spreadsheet(ExportPlugin):
    """Work that is under review or missing has a blank score rather than a zero."""

    def export(self, gradebook: Gradebook) -> None:
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        app: Any = self.parent
        course = Course(app.coursedir, self.config)
        course.write(destination, sheets.as_csv(COLUMNS.split(), self._rows(course)))

    def _rows(self, course: Course) -> Iterator[list[object]]:
        assignments, students = (set(map(str, only)) for only in (self.assignment, self.student))
        with course.gradebook() as gradebook:
            for name, due in [(a.name, a.duedate) for a in gradebook.assignments]:
                if assignments and name not in assignments:
                    continue
                for r in Results(course, gradebook, name).everyone().values():
                    if not students or r.student in students:
                        person = [r.student, r.last_name, r.first_name, r.email]
                        marks = [r.raw_score, r.penalty, r.score, r.max_score]
                        yield [name, due, r.timestamp, *person, *marks, r.status, r.note]
