"""`nbgrader export`, with its own columns and two more."""

from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from labtools.grading import scores, sheets

COLUMNS = (
    "assignment duedate timestamp student_id last_name first_name email "
    "raw_score late_submission_penalty score max_score status note"
)


class Spreadsheet(ExportPlugin):
    """Work that is under review, or was never graded, has a blank score rather than a zero."""

    def export(self, gradebook: Gradebook) -> None:
        destination = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", destination)
        sheets.write(destination, COLUMNS.split(), self._rows(gradebook))

    def _rows(self, gradebook: Gradebook) -> Iterator[list[object]]:
        assignments, students = (set(map(str, only)) for only in (self.assignment, self.student))
        people = [
            [student.id, student.last_name, student.first_name, student.email]
            for student in gradebook.students
            if not students or student.id in students
        ]
        for assignment in gradebook.assignments:
            name, due, points = assignment.name, assignment.duedate, assignment.max_score
            if assignments and name not in assignments:
                continue
            graded = {submission.student_id for submission in assignment.submissions}
            for person in people:
                if person[0] not in graded:
                    yield [name, due, None, *person, None, None, None, points, "missing", ""]
                    continue
                submission = gradebook.find_submission(name, person[0])
                result = scores.standing(gradebook, submission, self.config)
                marks = [result.raw_score, result.penalty, result.score, result.max_score]
                yield [name, due, submission.timestamp, *person, *marks, result.status, result.note]
