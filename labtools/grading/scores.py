"""Write marks to nbgrader's gradebook, and read back where a submission stands."""

from dataclasses import dataclass

from nbformat import NotebookNode
from nbgrader.api import Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from traitlets.config import Config

from labtools.grading import lateness
from labtools.grading.marking import graded_cells, mark_of


@dataclass(frozen=True)
class Standing:
    """While any part awaits review there is no score."""

    raw_score: float | None
    penalty: float
    max_score: float
    note: str
    is_flagged: bool

    @property
    def status(self) -> str:
        return "review" if self.raw_score is None else "graded"

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else max(0, self.raw_score - self.penalty)


def save(notebook: NotebookNode, entry: SubmittedNotebook) -> None:
    """Every automatic score is rewritten. A manual one stays, and is flagged for another look
    if the automatic score under it has changed."""
    cells, comments = graded_cells(notebook), {c.name: c for c in entry.comments}
    for grade in entry.grades:
        mark = mark_of(cells[grade.name])
        score = None if mark.share is None else mark.share * grade.max_score
        if grade.manual_score is None:
            grade.needs_manual_grade = score is None
        elif score != grade.auto_score:
            grade.needs_manual_grade = True
        grade.auto_score = score
        if mark.answer in comments:
            comments[mark.answer].auto_comment = mark.note or None


def is_pending(grade: Grade) -> bool:
    return grade.manual_score is None and grade.auto_score is None


def standing(gradebook: Gradebook, submission: SubmittedAssignment, config: Config) -> Standing:
    """Commits the gradebook, with the late penalty brought up to date."""
    gradebook.db.commit()
    lateness.settle(submission, config)
    grades, notes = [], []
    for notebook in submission.notebooks:
        reasons = {comment.name: comment.auto_comment for comment in notebook.comments}
        for grade in sorted(notebook.grades, key=lambda grade: grade.name):
            grades.append(grade)
            name = grade.name.removeprefix("check-")
            if grade.manual_score is not None:
                changed = ", and flagged for another look" * grade.needs_manual_grade
                notes.append(f"{name}: marked by hand{changed}")
            elif reasons.get(name) or is_pending(grade):
                notes.append(f"{name}: {reasons.get(name) or 'to be marked by hand'}")
    result = Standing(
        None if any(map(is_pending, grades)) else sum(grade.score for grade in grades),
        sum(notebook.late_submission_penalty or 0 for notebook in submission.notebooks),
        sum(grade.max_score for grade in grades),
        "; ".join(notes),
        any(grade.needs_manual_grade for grade in grades),
    )
    gradebook.db.commit()
    return result
