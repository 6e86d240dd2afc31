"""Late penalties."""

import math
from datetime import datetime
from pathlib import Path

from nbgrader.api import SubmittedAssignment
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc
from traitlets import Float
from traitlets.config import Config

from labtools.grading.course import LOG
from labtools.grading.files import TIMESTAMP

A_YEAR = 365 * 86_400


class Penalty(LateSubmissionPlugin):
    """Adds to nbgrader's own choices, which are no penalty or the whole score."""

    percent_per_day = Float(
        0, min=0, max=100, help="Of the score, for each day or part of a day."
    ).tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        whole = super().late_submission_penalty(student_id, score, total_seconds_late)
        return whole or score * math.ceil(total_seconds_late / 86_400) * self.percent_per_day / 100


def handed_in(folder: Path) -> datetime | None:
    """The time in its receipt, if that can be read."""
    try:
        return parse_utc((folder / TIMESTAMP).read_text("utf-8-sig")[:100].strip())
    except (OSError, ValueError, OverflowError):
        return None


class Penalties:
    def __init__(self, config: Config) -> None:
        self._plugin = AssignLatePenalties(config=config).plugin_class(config=config, log=LOG)

    def depend_on_time(self, submission: SubmittedAssignment) -> bool:
        return bool(submission.assignment.duedate and self._of(submission, 1, A_YEAR))

    def settle(self, submission: SubmittedAssignment) -> bool:
        """Work them out afresh, as a manual score or an extension may change them. Did it?"""
        late, has_changed = submission.total_seconds_late, False
        for notebook in submission.notebooks:
            score = sum(grade.score for grade in notebook.grades)
            penalty = (late and self._of(submission, score, late)) or None
            has_changed |= penalty != notebook.late_submission_penalty
            notebook.late_submission_penalty = penalty
        return has_changed

    def _of(self, submission: SubmittedAssignment, score: float, seconds_late: float) -> float:
        penalty = self._plugin.late_submission_penalty(submission.student_id, score, seconds_late)
        return min(max(penalty or 0, 0), score)
