"""Late penalties."""

import math

from nbgrader.api import SubmittedAssignment
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets import Float
from traitlets.config import Config

from labtools.grading.course import LOG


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


def settle(submission: SubmittedAssignment, config: Config) -> None:
    """Work the penalty out afresh, since a manual score or an extension may have changed it."""
    late = submission.total_seconds_late
    for notebook in submission.notebooks:
        penalty = None
        if late > 0:
            plugin = AssignLatePenalties(config=config).plugin_class(config=config, log=LOG)
            score = sum(grade.score for grade in notebook.grades)
            penalty = plugin.late_submission_penalty(submission.student_id, score, late)
            penalty = penalty and min(max(penalty, 0), score)
        notebook.late_submission_penalty = penalty or None
