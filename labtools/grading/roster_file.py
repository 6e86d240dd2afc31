"""Read a class list as a spreadsheet, Canvas or Moodle saves it."""

import csv
import io
import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from labengine.errors import LabkitError
from labtools.grading.files import DAMAGE
from labtools.grading.roster import plain

LARGEST_ROSTER = 10_000_000
HEADINGS = {
    "id": "username login sisloginid studentid id idnumber",
    "first_name": "firstname givenname first",
    "last_name": "lastname surname familyname last",
    "name": "fullname studentname student name",
    "email": "email emailaddress mail",
    "lms_user_id": "lmsuserid canvasid canvasuserid",
    "sis_id": "sisuserid",
    "participant": "identifier",
}
"""For each thing that is read, the headings that can stand for it, best first."""
TOTAL = re.compile(
    r"(grand |sub)?(total|count|sum|average|mean)s?([\s:].*)?|\d+ (students?|rows?|records?)\b.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    has_open_quote: bool = False


def read(path: Path, encoding: str | None = None) -> list[dict[str, str]]:
    if path.stat().st_size > LARGEST_ROSTER:
        raise LabkitError(f"{path} is over the limit of {LARGEST_ROSTER // 10**6} MB for a roster.")
    tables = _workbook(path) if path.suffix.lower() == ".xlsx" else _text(path, encoding)
    # The header is the row with the most known headings, under whichever separator gives most.
    headers = [(_columns(r), n, table) for table in tables for n, r in enumerate(table[:50])]
    if not (headers := [h for h in headers if h[0].keys() & {"id", "email", "sis_id"}]):
        raise LabkitError(f"{path} needs a column headed id, username, login or email.")
    columns, start, table = max(headers, key=lambda header: len(header[0]))
    students: dict[str, dict[str, str]] = {}
    canvas_ids: dict[str, str] = {}
    for row in table[start:]:
        try:
            if not (student := _student(row, columns, len(table[start].cells))):
                continue
            identity, number = student["id"], student.get("lms_user_id")
            if students.setdefault(identity, student) != student:
                raise ValueError(f"gives the id {identity!r} to a second student")
            if number and canvas_ids.setdefault(number, identity) != identity:
                raise ValueError(f"gives the Canvas ID {number} to a second student")
        except ValueError as problem:
            raise LabkitError(f"Row {row.line} of {path} {problem}.") from None
    return list(students.values())


def _student(row: Row, columns: dict[str, int], width: int) -> dict[str, str] | None:
    """None for a row that plainly stands for nobody."""
    if row.has_open_quote:
        raise ValueError("opens a quote and does not close it")
    cells = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in row.cells]
    cells += [""] * width
    student = {column: cells[index] for column, index in columns.items()}
    for column in student.keys() & {"id", "sis_id", "lms_user_id"}:
        student[column] = re.sub(r"^(\d+)\.0$", r"\1", student[column])  # saved as a decimal
    if not any(student.values()) or _columns(row) == columns or _is_canvas_extra(student):
        return None
    if any(cells[width:]):
        raise ValueError(
            "has more cells than the header. Put quotes around a name with a separator"
        )
    if name := _as_total(student):
        raise ValueError(f"is {name!r}, which is a total and not a student. Delete the row")
    sis_id, email = student.pop("sis_id", ""), student.get("email", "")
    spare = sis_id or (email if "@" in email else "") or student.get("lms_user_id", "")
    identity = student.pop("id", "") or spare
    if not re.fullmatch(r"[^./\\\0][^/\\\0]{0,99}", identity):
        raise ValueError(f"has the id {identity!r}. An id is the name of the student's folder")
    for number in (identity, student.get("lms_user_id", "")):
        if re.fullmatch(r"\d[.,]\d+E\+\d+", number):
            raise ValueError(f"has {number}, which the spreadsheet rounded. Format ids as text")
    if (name := student.pop("name", None)) is not None:
        last, comma, first = name.partition(",")
        first, _, last = (first, "", last) if comma else name.rpartition(" ")
        student |= {"first_name": first.strip(), "last_name": last.strip()}
    if "participant" in student:
        found = re.fullmatch(r"Participant (\d+)", student["participant"], re.IGNORECASE)
        student["participant"] = found[1] if found else ""
    return {"id": identity, **student}


def _is_canvas_extra(student: dict[str, str]) -> bool:
    """Its gradebook has a row of points, and a test student whose login is a long random number."""
    name = plain("".join(student.get(part, "") for part in ("name", "last_name", "first_name")))
    if "lms_user_id" not in student or student.get("sis_id"):
        return False
    login = student.get("id", "")
    is_random = bool(re.fullmatch(r"[0-9a-f]{40}", login))
    return is_random or (not login and name in ("pointspossible", "studenttest", "teststudent"))


def _as_total(student: dict[str, str]) -> str | None:
    match [value for value in student.values() if any(map(str.isalpha, value))]:
        case [only] if TOTAL.fullmatch(only) or re.search(r":(\s|\d+$|$)", only):
            return only
        case [first, *_] if re.fullmatch(r"(?i)totals?([\s:].*)?", first):
            return first
    return None


def _columns(row: Row) -> dict[str, int]:
    headings = list(map(plain, row.cells))
    matches = {c: [n for n in names.split() if n in headings] for c, names in HEADINGS.items()}
    is_canvas = {"sisloginid", "sisuserid"} & {*headings} or {"student", "section"} <= {*headings}
    if is_canvas and "id" in headings:
        matches["lms_user_id"].append("id")
    if matches["first_name"] and not matches["last_name"]:
        matches["last_name"] = matches["name"]
    if matches["last_name"]:
        matches["name"] = []
    return {column: headings.index(names[0]) for column, names in matches.items() if names}


def _text(path: Path, encoding: str | None) -> list[list[Row]]:
    data = path.read_bytes()
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except UnicodeError:
        raise LabkitError(
            f"{path} is not in {encoding or 'Unicode'}. Save it as CSV UTF-8 or .xlsx, or name its "
            "encoding: --encoding cp1252 for Western European, cp1256 for Arabic."
        ) from None
    except LookupError as error:
        raise LabkitError(f"{path} can't be read: {error}.") from None
    lines = io.StringIO(f"{text}\n", newline=None).readlines()
    return [_rows(lines, separator) for separator in ",;\t|"]


def _rows(lines: list[str], separator: str) -> list[Row]:
    rows, start = [], 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            spanned = lines[start : reader.line_num]
            rows.append(Row(start + 1, cells, _swallows_rows(spanned, cells, separator)))
            start = reader.line_num
    except csv.Error:  # a cell of over 128 KB
        rows.append(Row(start + 1, [], has_open_quote=True))
    return rows


def _swallows_rows(lines: list[str], cells: list[str], separator: str) -> bool:
    """A cell may have line breaks, if it is properly closed and holds nothing like a row."""
    if not (broken := [cell for cell in cells if "\n" in cell]):
        return False
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return any(cell.count(separator) >= len(cells) - 1 for cell in broken)


def _workbook(path: Path) -> list[list[Row]]:
    import openpyxl

    try:
        sheets = openpyxl.load_workbook(path, read_only=True, data_only=True).worksheets
        return [
            [
                Row(line, ["" if value is None else str(value) for value in values])
                for line, values in enumerate(sheet.values, start=1)
            ]
            for sheet in sheets
        ]
    except (*DAMAGE, LookupError):
        raise LabkitError(f"{path} is not a workbook, or is damaged.") from None
