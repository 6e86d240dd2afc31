"""A student's feedback: one page that loads nothing, with each answer, verdict and timeline."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from nbconvert.exporters import Exporter
from nbformat import NotebookNode
from nbgrader.api import SubmittedNotebook
from traitlets import default

from labtools.grading import pages, scores
from labtools.grading.course import Course
from labtools.grading.sheets import number

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(markdown=pages.markdown, number=number)
TEMPLATES.tests["pending"] = scores.is_pending


def page(notebook: NotebookNode, entry: SubmittedNotebook, standing: scores.Standing) -> str:
    return TEMPLATES.get_template("feedback.html").render(
        title=entry.name,
        student=entry.student,
        standing=standing,
        cells=notebook.cells,
        grades={grade.name: grade for grade in entry.grades},
        comments={comment.name: comment.manual_comment for comment in entry.comments},
    )


class Feedback(Exporter):
    """For `nbgrader generate_feedback`, whose own page shows a zero for work under review."""

    @default("file_extension")
    def _extension(self) -> str:
        return ".html"

    def from_notebook_node(self, nb: NotebookNode, resources: Any = None, **_: Any) -> Any:
        keys = map(resources["nbgrader"].get, ("notebook", "assignment", "student"))
        converter: Any = self.parent
        with Course(converter.coursedir, self.config).gradebook() as gradebook:
            entry = gradebook.find_submission_notebook(*keys)
            html = page(nb, entry, scores.standing(gradebook, entry.assignment, self.config))
        return html, {**resources, "output_extension": self.file_extension}
