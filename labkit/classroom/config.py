"""How nbgrader is set up for this course."""

from traitlets import Bool
from traitlets.config import Config, Configurable

# nbgrader releases every file in an assignment's folder that is not ignored.
NEVER_RELEASED = ["answers", ".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]


class Grading(Configurable):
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

    c.Autograde.exporter_class = "labtools.grading.autograde.Rebuild"
    c.Autograde.sanitize_preprocessors = []
    c.Autograde.autograde_preprocessors = ["labtools.grading.autograde.Judge"]
    c.AssignLatePenalties.plugin_class = "labtools.grading.lateness.Penalty"
    c.ExchangeFactory.collect = "labtools.grading.exchange.Collect"
    c.ExchangeFactory.release_feedback = "labtools.grading.exchange.ReleaseFeedback"
    c.GenerateFeedback.exporter_class = "labtools.grading.feedback.Feedback"
    c.GenerateFeedback.preprocessors = []
    c.ExportApp.plugin_class = "labtools.grading.export.Spreadsheet"
    c.HTMLExporter.preprocessors = ["labtools.grading.pages.EscapeNames"]
    c.HTMLExporter.filters = {"markdown2html": "labtools.grading.pages.markdown"}
    return c
