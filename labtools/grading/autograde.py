"""The two parts that make `nbgrader autograde` grade as `labkit grade` does."""

import atexit
import glob
from functools import cache
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import NbGraderPreprocessor

from labengine.errors import LabkitError
from labtools.grading import scores
from labtools.grading.course import Course
from labtools.grading.grader import Grader
from labtools.grading.marking import mark
from labtools.grading.rebuild import rebuild

_graders: dict[tuple[Path, bool], Grader] = {}
"""Formgrader autogrades one student a click, and the lab should not restart for each."""


class Rebuild(NotebookExporter):
    """Stands where nbgrader reads a submission, since it reads before any preprocessor runs."""

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        self._autograde = parent
        self.course = course = Course(parent.coursedir, parent.config)
        self.master = cache(course.master)
        try:
            grader = Grader(course)
            self.grader = _graders.setdefault((course.root, grader.confined), grader)
            atexit.register(grader.close)
            parent.assignments = self._expected_notebooks()
        except LabkitError as error:
            parent.log.error("%s", error)
            raise NbGraderException(error) from None

    def _expected_notebooks(self) -> dict[str, list[str]]:
        """nbgrader would skip a renamed notebook, so give it the names that should be there."""
        folders = self.course.folders
        pattern = self.course.folder("submitted", folders.student_id, folders.assignment_id)
        return {
            folder: [f"{folder}/{name}.ipynb" for name in self.master(Path(folder).name).notebooks]
            for folder in glob.glob(str(pattern))
        }

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        if not self._autograde._sanitizing:  # its second pass reads what the first wrote
            return super().from_filename(filename, resources, **options)
        notebooks = rebuild(self.master(resources["nbgrader"]["assignment"]), Path(filename).parent)
        return self.from_notebook_node(notebooks[resources["nbgrader"]["notebook"]], resources)


class Judge(NbGraderPreprocessor):
    """Stands for running the notebook, saving its grades and assigning late penalties."""

    def preprocess(self, notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        name, assignment, student = (
            resources["nbgrader"][key] for key in ("notebook", "assignment", "student")
        )
        mark(notebook, self.parent.master(assignment), student, self.parent.grader)
        with self.parent.course.gradebook() as gradebook:
            entry = gradebook.find_submission_notebook(name, assignment, student)
            scores.save(notebook, entry)
            standing = scores.standing(gradebook, entry.assignment, self.config)
        if standing.score is None:
            self.log.warning("%s needs review. %s", student, standing.note)
        return notebook, resources
