"""Which exercises a learner has passed, kept in the workspace."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from labengine.errors import LabkitError
from labengine.judge.verdict import Status, Verdict
from labkit import paths
from labkit.study import catalogue
from labkit.study.location import STATE, workspace_around
from labkit.study.records import Record
from labkit.views.progress import ExerciseStatus, ProgressReport, progress_widget


@dataclass(frozen=True)
class Progress:
    workspace: Path | None

    def record(self, exercise: str, passed: bool) -> None:
        """Note an attempt. A pass is never taken back."""
        if self.workspace:
            with _record(self.workspace).editing() as exercises:
                entry = exercises.setdefault(exercise, {})
                entry["attempts"] = entry.get("attempts", 0) + 1
                if passed:
                    entry.setdefault("passed", datetime.now(UTC).isoformat(timespec="seconds"))

    def report(self) -> ProgressReport:
        entries = _record(self.workspace).read() if self.workspace else {}
        steps = [
            ExerciseStatus(
                assignment.folder.name, name, name in entries, "passed" in entries.get(name, {})
            )
            for assignment in catalogue.assignments(paths.course() / "exercises")
            for name in assignment.answer_cells()
        ]
        return ProgressReport(steps)


def remember(verdict: Verdict, folder: Path) -> None:
    """Add a verdict to the progress of the workspace around `folder`, if there is one."""
    if verdict.status in (Status.PASSED, Status.FAILED):
        try:
            Progress(workspace_around(folder)).record(verdict.exercise, verdict.passed)
        except (OSError, LabkitError) as error:
            print(f"This result was not added to your progress. {error}")


def progress() -> None:
    """Show which exercises are passed and which is next."""
    workspace = workspace_around(Path.cwd())
    root = workspace or paths.course()
    progress_widget(
        Progress(workspace).report, root.resolve().relative_to(Path.cwd(), walk_up=True)
    )


def _record(workspace: Path) -> Record:
    return Record(workspace / STATE / "progress.json", "exercises")
