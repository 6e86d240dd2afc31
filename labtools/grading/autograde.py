"""`nbgrader autograde` and Formgrader's button grade as `labkit grade` does."""

import atexit
from pathlib import Path

from nbgrader.converters import Autograde, NbGraderException

from labengine.errors import LabkitError
from labtools.grading import report
from labtools.grading.batch import Batch
from labtools.grading.course import Course, matching
from labtools.grading.grader import Grader
from labtools.grading.results import Results, ResultStatus

_graders: dict[tuple[Path, bool], Grader] = {}
"""Formgrader autogrades one student a click, and the lab should not restart for each."""


def start(converter: Autograde) -> None:
    course = Course(converter.coursedir, converter.config)
    wanted = course.folders.assignment_id
    try:
        if not (names := matching(course.assignments(), wanted)):
            raise LabkitError(f"Nothing is collected. Run: nbgrader collect {wanted}")
        with course.locked():
            for name in names:
                _grade(converter, course, name)
    except (LabkitError, OSError) as error:
        converter.log.error("%s", error)
        raise NbGraderException(error) from None


def _grade(converter: Autograde, course: Course, assignment: str) -> None:
    if not (students := course.selected(assignment)):
        raise LabkitError(f"Nothing of {assignment} is collected from {course.folders.student_id}.")
    batch = Batch(course, assignment, converter.force)
    grader = Grader(course)
    grader = _graders.setdefault((course.root, grader.confined), grader)
    atexit.register(grader.close)
    with course.gradebook() as gradebook:
        results, known = Results(course, gradebook, assignment), {s.id for s in gradebook.students}
        for student in students:
            if student not in known and not converter.create_student:
                raise LabkitError(f"There is no student {student} in the gradebook.")
            folder = course.folder("submitted", student, assignment)
            converter.notebooks = sorted(map(str, folder.glob("*.ipynb")))
            converter.run_pre_convert_hook()
            result = batch.record(gradebook, results, student, batch.mark(student, grader))
            converter.run_post_convert_hook()
            if result.status is ResultStatus.REVIEW:
                converter.log.warning("%s needs review. %s", student, result.note)
            else:
                converter.log.info("%s: %g / %g", student, result.score, result.max_score)
            for line in report.changes(batch.before, {student: result}, {}):
                converter.log.warning("The mark has changed. %s", line.strip())
    batch.require_success()
