"""What is passed and what is next, for a notebook and for a terminal."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from labkit.views.markup import GOOD, NEUTRAL, callout


@dataclass(frozen=True)
class ExerciseStatus:
    assignment: str
    exercise: str
    tried: bool
    passed: bool

    @property
    def label(self) -> str:
        mark = "✓" if self.passed else "✗" if self.tried else "○"
        return f"{mark} {self.exercise}"

    @property
    def notebook(self) -> str:
        return f"exercises/{self.assignment}/{self.assignment}.ipynb"


@dataclass(frozen=True)
class ProgressReport:
    steps: list[ExerciseStatus]

    @property
    def passed(self) -> int:
        return sum(step.passed for step in self.steps)

    @property
    def next(self) -> ExerciseStatus | None:
        return next((step for step in self.steps if not step.passed), None)

    def assignments(self) -> dict[str, list[ExerciseStatus]]:
        return {name: list(steps) for name, steps in groupby(self.steps, lambda s: s.assignment)}


KEY = "✓ passed, ✗ not passed yet, ○ not tried"


def as_text(report: ProgressReport) -> str:
    lines = [
        f"{name:30}{'  '.join(step.label for step in steps)}"
        for name, steps in report.assignments().items()
    ]
    lines += ["", f"Passed {report.passed} of {len(report.steps)}. ({KEY})"]
    if step := report.next:
        lines.append(f"Next: {step.exercise}, in {step.notebook}")
    return "\n".join(lines)


def as_html(report: ProgressReport, root: Path) -> str:
    """`root` is the way from the notebook to the top of the workspace."""

    def link(step: ExerciseStatus, text: str) -> str:
        return f'<a href="{quote((root / step.notebook).as_posix())}">{escape(text)}</a>'

    def mark(step: ExerciseStatus) -> str:
        style = f"color: {GOOD}; font-weight: bold" if step.passed else ""
        return f'<span style="margin-right: 1.5em; {style}">{escape(step.label)}</span>'

    cell = '<td style="text-align: left; padding: 2px 12px">'
    rows = "".join(
        f"<tr>{cell}{link(steps[0], name)}</td>{cell}{''.join(map(mark, steps))}</td></tr>"
        for name, steps in report.assignments().items()
    )
    total, step = len(report.steps), report.next
    ahead = f"Next: {link(step, step.exercise)}." if step else "That is the whole course."
    return callout(
        f"<p><strong>Passed {report.passed} of {total}.</strong> {ahead}</p>"
        '<div style="max-width: 420px; margin-bottom: 10px; background: #8884">'
        f'<div style="height: 8px; width: {report.passed / (total or 1):.0%}; '
        f'background: {GOOD}"></div></div>'
        f'<details><summary>Every exercise</summary><table style="margin: 6px 0">{rows}</table>'
        f"<p>{KEY}</p></details>",
        NEUTRAL if step else GOOD,
    )


def progress_widget(read: Callable[[], ProgressReport], root: Path) -> None:
    import ipywidgets as widgets  # slow to load, and a terminal has no use for it

    from labkit.views.widget import LinkedHTML, show

    board, button = LinkedHTML(), widgets.Button(description="Refresh")

    def draw(_: object = None) -> ProgressReport:
        report = read()
        board.write(as_html(report, root))
        return report

    button.on_click(draw)
    # The stand-in leaves out the list, so a saved notebook stays true as the course grows.
    summary = f"Exercises passed: {draw().passed}."
    note = "<em>Run this cell to see every exercise and which is next.</em>"
    still = callout(f"<p><strong>{summary}</strong> {note}</p>", NEUTRAL)
    show(widgets.VBox([board, button]), {"text/html": still}, summary)
