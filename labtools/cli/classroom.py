"""`labkit grade`, `intake`, `roster` and `new`."""

import signal
from contextlib import closing
from pathlib import Path

import click

from labengine.errors import LabkitError
from labtools.cli import cli


@cli.command()
@click.argument("assignment")
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.csv",
    help="Default: grades/ASSIGNMENT.csv.",
)
@click.option("--jobs", type=click.IntRange(1), help="At once. Default: one per core, up to 4.")
@click.option("--force", is_flag=True, help="Judge again even what has not changed.")
@click.option("--unconfined", is_flag=True, help="Run submissions with all your rights.")
def grade(
    assignment: str, folder: Path, out: Path | None, jobs: int | None, force: bool, unconfined: bool
) -> None:
    """Grade what students handed in, into nbgrader's gradebook.

    FOLDER holds a folder or a notebook for each student, or is a download from Moodle or Canvas.
    It may be a zip archive. Run the command again to resume, or after marking by hand.
    """
    from tqdm import tqdm

    from labtools.grading import report
    from labtools.grading.batch import Batch
    from labtools.grading.course import Course

    course = Course.here()
    if unconfined:
        course.config.Grading.unconfined = True
    batch = Batch(course, assignment, folder, force)
    for name in batch.strays:
        click.echo(report.printable(f"Skipped {name}, which is no student's."), err=True)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    try:
        with closing(batch.run(jobs)) as arriving:
            progress = tqdm(arriving, total=len(batch.hand_ins), unit=" submissions")
            results = sorted(progress, key=lambda result: result.student)
    except KeyboardInterrupt:
        raise LabkitError("Interrupted. Run the same command again to carry on.") from None
    out = out or course.root / "grades" / f"{assignment}.csv"
    summary, beside = report.summary(assignment, results), out.with_name(f"{out.stem}-summary.txt")
    click.echo(summary)
    try:
        report.write_table(out, assignment, results)
        beside.write_text(f"{summary}\n", "utf-8")
    except OSError as error:
        raise LabkitError(f"Can't write {out}: {error.strerror}. The gradebook is saved.") from None
    click.echo(f"\nScores: {out}\nSummary: {beside}\nFeedback: {course.step('feedback')}")


@cli.command()
@click.argument("assignment")
def intake(assignment: str) -> None:
    """Repair the submissions in submitted/, before `nbgrader autograde`."""
    from labtools.grading.course import Course
    from labtools.grading.intake import intake
    from labtools.grading.report import printable

    for student, reasons in intake(Course.here(), assignment):
        click.echo(printable(f"{student}: {'; '.join(reasons) or 'ready'}"))


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--encoding", help="For a file that is not Unicode, such as cp1252 or cp1256.")
def roster(file: Path, encoding: str | None) -> None:
    """Add the students in a .csv or .xlsx file to the gradebook, and list them."""
    from labtools.grading import roster
    from labtools.grading.course import Course
    from labtools.grading.report import printable

    students = roster.read(file, encoding)
    roster.enrol(Course.here(), students)
    for student in students:
        click.echo("\t".join(map(printable, student.values())))
    click.echo(f"Students in the roster: {len(students)}.")


@cli.command()
@click.argument("name")
def new(name: str) -> None:
    """Start an assignment of your own in ./solutions/NAME."""
    from labtools.grading.scaffold import scaffold

    for path in scaffold(Path.cwd(), name):
        click.echo(path.relative_to(Path.cwd()))
    click.echo(f"\nEdit these, then prove the checks with: labkit verify {name}")
