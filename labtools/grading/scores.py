"""Write marks to nbgrader's gradebook, and keep them in step with an assignment that changes."""

from collections.abc import Collection

from nbformat import NotebookNode
from nbgrader.api import Comment, Grade, MissingEntry, Notebook, SubmittedNotebook
from nbgrader.preprocessors import SaveCells

from labengine.errors import LabkitError
from labtools.grading.marking import graded_cells, mark_of


def save(notebook: NotebookNode, entry: SubmittedNotebook, rewritten: Collection[str]) -> None:
    """Every automatic score is rewritten. A manual one stays, and is flagged for another look if
    the automatic score under it has changed, or its answer is among those `rewritten`."""
    cells, comments = graded_cells(notebook), {c.name: c for c in entry.comments}
    for grade in entry.grades:
        mark = mark_of(cells[grade.name])
        score = None if mark.share is None else mark.share * grade.cell.max_score
        if grade.manual_score is None:
            grade.needs_manual_grade = score is None
        elif score != grade.auto_score or mark.answer in rewritten:
            grade.needs_manual_grade = True
        grade.auto_score = score
        if mark.answer in comments:
            comments[mark.answer].auto_comment = mark.note or None


class SaveChangedCells(SaveCells):
    """nbgrader refuses new cells once there are marks, and leaves marks as they are when points
    change. Here both put the work under review, until it is graded again."""

    def _create_notebook(self, nb: NotebookNode) -> None:
        try:
            notebook = self.gradebook.find_notebook(self.notebook_id, self.assignment_id)
        except MissingEntry:
            notebook = None
        if notebook and notebook.submissions:
            self._remove_cells(notebook)
            self._flag_new_points(notebook)
            self._add_cells(notebook)
        super()._create_notebook(nb)

    def _remove_cells(self, notebook: Notebook) -> None:
        db = self.gradebook.db
        for kind in ("grade", "solution", "task", "source"):
            for cell in getattr(notebook, f"{kind}_cells"):
                if cell.name in getattr(self, f"new_{kind}_cells"):
                    continue
                grades = db.query(Grade).filter_by(cell_id=cell.id).all()
                comments = db.query(Comment).filter_by(cell_id=cell.id).all()
                by_hand = [g for g in grades if g.manual_score is not None or g.extra_credit]
                if by_hand := by_hand + [c for c in comments if c.manual_comment]:
                    raise LabkitError(
                        f"The cell {cell.name} was removed, but you gave {by_hand[0].student.id} "
                        "a score or a comment on it. Put it back, or clear those in Formgrader."
                    )
                for row in (*grades, *comments, cell):
                    db.delete(row)

    def _flag_new_points(self, notebook: Notebook) -> None:
        new = self.new_grade_cells | self.new_task_cells
        for cell in (*notebook.grade_cells, *notebook.task_cells):
            if cell.name in new and cell.max_score != new[cell.name]["max_score"]:
                grades = self.gradebook.db.query(Grade).filter_by(cell_id=cell.id)
                grades.update({"needs_manual_grade": True})
        self.gradebook.db.commit()

    def _add_cells(self, notebook: Notebook) -> None:
        rows = {"grade": [Grade], "solution": [Comment], "task": [Grade, Comment], "source": []}
        for kind, needed in rows.items():
            there = {cell.name for cell in getattr(notebook, f"{kind}_cells")}
            for name, details in getattr(self, f"new_{kind}_cells").items():
                if name not in there:
                    add = getattr(self.gradebook, f"add_{kind}_cell")
                    cell = add(name, self.notebook_id, self.assignment_id, **details)
                    for entry in notebook.submissions:
                        self.gradebook.db.add_all(
                            row(cell_id=cell.id, notebook_id=entry.id) for row in needed
                        )
        self.gradebook.db.commit()
