"""What an instructor gets from a batch: a table of scores and a summary of the class."""

import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from labtools.grading import sheets
from labtools.grading.batch import Result

COLUMNS = "assignment student last_name first_name lms_id score max_score late_penalty status note"
COMMONEST = 5


def write_table(path: Path, assignment: str, results: Sequence[Result]) -> None:
    def row(result: Result) -> list[object]:
        standing = result.standing
        person = [result.student, result.last_name, result.first_name, result.lms_id]
        marks = [standing.score, standing.max_score, standing.penalty, standing.status]
        return [
            assignment,
            *person,
            *marks,
            "; ".join(filter(None, [standing.note, *result.remarks])),
        ]

    sheets.write(path, COLUMNS.split(), map(row, results))


def summary(assignment: str, results: Sequence[Result]) -> str:
    scores = [r.standing.score for r in results if r.standing.score is not None]
    pending = [result for result in results if result.standing.score is None]
    lines = [f"{assignment}: {len(scores)} graded, {len(pending)} for review."]
    if scores:
        mean, median = statistics.mean(scores), statistics.median(scores)
        lines[0] += (
            f" Mean {mean:.2f} and median {median:.2f} of {results[0].standing.max_score:g}."
        )
    judged = [mark for result in results for mark in result.marks if mark.share is not None]
    for name in dict.fromkeys(mark.answer for mark in judged):
        marks = [mark for mark in judged if mark.answer == name]
        anomalies = Counter(mark.note for mark in marks if mark.share != 1)
        lines += ["", f"{name}: {len(marks) - anomalies.total()} of {len(marks)} passed"]
        lines += [f"{count:6}  {anomaly}" for anomaly, count in anomalies.most_common(COMMONEST)]
    flagged = [r for r in results if r.standing.is_flagged and r.standing.score is not None]
    for heading, listed in [("For review", pending), ("Manual scores to look at again", flagged)]:
        if listed:
            lines += ["", heading, *(f"  {r.student}: {r.standing.note}" for r in listed)]
    return "\n".join(map(printable, lines))


def printable(line: str) -> str:
    """Students choose file names and exceptions, and must not steer the instructor's terminal."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in line)
