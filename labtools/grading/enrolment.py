"""Import a roster, and move the work that it shows to be someone else's."""

from collections.abc import Sequence
from contextlib import suppress

from nbgrader.api import MissingEntry

from labtools.grading import feedback, roster
from labtools.grading.course import Course
from labtools.grading.owners import Owners, forget_if_idle
from labtools.grading.results import Results


def enrol_and_move(course: Course, rows: Sequence[dict[str, str]]) -> list[tuple[str, str, str]]:
    """Returns each move: the assignment, the id that its work had, and the one it has now."""
    moves = []
    with course.locked(), course.gradebook() as gradebook:
        former_ids = roster.enrol(gradebook, rows)
        for assignment in course.assignments():
            (owners := Owners(course, gradebook, assignment)).settle()
            moves += [(assignment, *move) for move in owners.moves.items()]
            with suppress(MissingEntry):  # it was never graded
                results = Results(course, gradebook, assignment)
                for student in owners.moves.values():
                    feedback.write(course, gradebook, assignment, results.of(student))
        for student in former_ids:
            forget_if_idle(course, gradebook, student)
    return moves
