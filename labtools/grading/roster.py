"""Read a class list as a spreadsheet saves it, and find a student in it."""

import csv
import io
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from labengine.errors import LabkitError
from labtools.grading.course import Course
from labtools.grading.files import DAMAGE

LARGEST_ROSTER = 10_000_000
HEADINGS = {
    "id": "username login sisloginid studentid id idnumber",
    "first_name": "firstname givenname first",
    "last_name": "lastname surname familyname last",
    "email": "email emailaddress mail",
    "lms_user_id": "lmsuserid canvasid",
}
"""For each column of the gradebook, the headings that can stand for it, best first."""

type Table = list[list[str]]


def plain(name: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


class Roster:
    def __init__(self, course: Course) -> None:
        self._ids: dict[str, set[str]] = defaultdict(set)
        with course.gradebook() as gradebook:
            for student in gradebook.students:
                first, last = plain(student.first_name or ""), plain(student.last_name or "")
                for key in filter(None, [first + last, last + first]):
                    self._ids[key].add(student.id)
                if student.lms_user_id:
                    self._ids[f"canvas {student.lms_user_id}"].add(student.id)

    def find(self, name: str, lms_id: str) -> str | None:
        """The id of the one student who fits."""
        fitting = self._ids.get(lms_id) or self._ids.get(plain(name), set())
        return min(fitting) if len(fitting) == 1 else None


def enrol(course: Course, students: Iterable[dict[str, str]]) -> None:
    with course.gradebook() as gradebook:
        for student in students:
            details = {column: value or None for column, value in student.items() if column != "id"}
            gradebook.update_or_create_student(student["id"], **details)


def read(path: Path, encoding: str | None = None) -> list[dict[str, str]]:
    if path.stat().st_size > LARGEST_ROSTER:
        raise LabkitError(f"{path} is over the limit of {LARGEST_ROSTER // 10**6} MB for a roster.")
    tables = _workbook(path) if path.suffix.lower() == ".xlsx" else _text(path, encoding)
    # The header is the row with the most known headings, under whichever separator gives most.
    headers = [(_columns(row), n, table) for table in tables for n, row in enumerate(table[:50])]
    if not (headers := [header for header in headers if "id" in header[0]]):
        raise LabkitError(f"{path} needs a column headed id, username or login.")
    columns, line, table = max(headers, key=lambda header: len(header[0]))
    return list(_students(path, table, line, columns))


def _students(
    path: Path, table: Table, header: int, columns: dict[str, int]
) -> Iterator[dict[str, str]]:
    seen: dict[str, dict[str, str]] = {}
    width = len(table[header])
    for line, row in enumerate(table[header + 1 :], start=header + 2):
        cells = [_tidy(cell) for cell in row] + [""] * width
        student = {column: cells[index] for column, index in columns.items()}
        if not any(student.values()) or _columns(row) == columns:
            continue
        identity = student["id"]
        if any(cells[width:]):
            problem = "has more cells than the header. Put quotes around a name with a separator"
        elif not re.fullmatch(r"[^./\\][^/\\]{0,99}", identity):
            problem = f"has the id {identity!r}. An id is the name of the student's folder"
        elif re.fullmatch(r"\d[.,]\d+E\+\d+", identity):
            problem = f"has the id {identity}, which the spreadsheet rounded. Format ids as text"
        elif seen.get(identity, student) != student:
            problem = f"gives the id {identity!r} to a second student"
        else:
            seen[identity] = student
            continue
        raise LabkitError(f"Row {line} of {path} {problem}.")
    yield from seen.values()


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _columns(row: list[str]) -> dict[str, int]:
    headings = list(map(plain, row))
    matches = {c: [n for n in names.split() if n in headings] for c, names in HEADINGS.items()}
    return {column: headings.index(names[0]) for column, names in matches.items() if names}


def _text(path: Path, encoding: str | None) -> list[Table]:
    data = path.read_bytes()
    try:
        text = data.decode(encoding or json.detect_encoding(data))
        return [
            list(csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True))
            for mark in ",;\t|"
        ]
    except UnicodeError:
        raise LabkitError(
            f"{path} is not in {encoding or 'Unicode'}. Save it as CSV UTF-8 or .xlsx, or name its "
            "encoding: --encoding cp1252 for Western European, cp1256 for Arabic."
        ) from None
    except (LookupError, csv.Error) as error:
        raise LabkitError(f"{path} can't be read: {error}.") from None


def _workbook(path: Path) -> list[Table]:
    import openpyxl

    try:
        sheets = openpyxl.load_workbook(path, read_only=True, data_only=True).worksheets
        return [
            [["" if value is None else str(value) for value in row] for row in sheet.values]
            for sheet in sheets
        ]
    except (*DAMAGE, LookupError):
        raise LabkitError(f"{path} is not a workbook, or is damaged.") from None
