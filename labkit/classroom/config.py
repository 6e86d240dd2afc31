"""How nbgrader is set up for this course."""

from importlib import import_module

from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import SaveCells
from traitlets import Bool
from traitlets.config import Config, Configurable

# nbgrader releases every file in an assignment's folder that is not ignored.
NEVER_RELEASED = ["answers", ".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]


class Grading(Configurable):
    enabled = Bool(False, help="Whether scores come from the exercise kernel.").tag(config=True)
    unconfined = Bool(
        False, help="Run submissions with all your rights. Only for code that you trust."
    ).tag(config=True)


def configure(c: Config) -> Config:
    c.CourseDirectory.course_id = "decoupled"
    c.CourseDirectory.source_directory = "solutions"
    c.CourseDirectory.release_directory = "exercises"
    c.CourseDirectory.ignore = NEVER_RELEASED
    c.Execute.timeout = 600

    # Otherwise an assignment that is already in exercises/ never reaches the gradebook.
    c.GenerateAssignment.force = True

    c.GenerateAssignment.preprocessors = [
        "labtools.grading.scores.SaveChangedCells"
        if step is SaveCells
        else f"nbgrader.preprocessors.{step.__name__}"
        for step in GenerateAssignment.class_traits()["preprocessors"].default()
    ]

    c.Grading.enabled = True
    import_module("labtools.grading.nbgrader_patches")
    c.AssignLatePenalties.plugin_class = "labtools.grading.lateness.Penalty"
    c.ExchangeFactory.collect = "labtools.grading.exchange.Collect"
    c.ExchangeFactory.release_feedback = "labtools.grading.exchange.ReleaseFeedback"
    c.GenerateFeedback.exporter_class = "labtools.grading.feedback.Feedback"
    c.GenerateFeedback.force = True
    c.GenerateFeedback.preprocessors = []
    c.ExportApp.plugin_class = "labtools.grading.export.Spreadsheet"
    c.HTMLExporter.preprocessors = ["labtools.grading.pages.EscapeNames"]
    c.HTMLExporter.filters = {"markdown2html": "labtools.grading.pages.markdown"}
    return c
