"""Class lists as spreadsheets save them."""

import openpyxl
import pytest

from labengine.errors import LabkitError
from labtools.grading import roster

ROWS = [
    ["Student ID", "Last name", "First name"],
    ["007", "Deux, Jr.", "Élève"],
    ["8", "أول", "طالب"],
]
STUDENTS = [dict(zip(["id", "last_name", "first_name"], row, strict=True)) for row in ROWS[1:]]


def text(separator=",", ending="\n"):
    return "".join(separator.join(f'"{cell}"' for cell in row) + ending for row in ROWS)


@pytest.fixture
def read(tmp_path):
    def read(content, encoding=None):
        (tmp_path / "roster.csv").write_bytes(content)
        return roster.read(tmp_path / "roster.csv", encoding)

    return read


@pytest.mark.parametrize(
    "content",
    [
        text().encode(),
        text(";", "\r\n").encode("utf-8-sig"),
        text("\t", "\r\n").encode("utf-16"),
        text(", ", "\r").encode(),
        f"sep=;\nClass list, spring;;\n;;\n{text(';')};;\n\n".encode(),
        (text() + text()).encode(),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == STUDENTS


def test_a_workbook_is_a_roster_too(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Spring"], *ROWS[:2], [8, *ROWS[2][1:]]]:
        book.active.append(row)
    book.save(tmp_path / "roster.xlsx")
    assert roster.read(tmp_path / "roster.xlsx") == STUDENTS


def test_an_older_encoding_is_asked_for_and_never_guessed(read):
    content = "id,first name\n8,طالب\n".encode("cp1256")
    with pytest.raises(LabkitError, match="--encoding"):
        read(content)
    assert read(content, "cp1256") == [{"id": "8", "first_name": "طالب"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name\nStudent\n", "needs a column"),
        (b"id,surname\n1,One\n1,Two\n", "Row 3 .* second student"),
        (b"id,surname\n,One\n", "Row 2 .* has the id ''"),
        (b"id\n../up\n", "Row 2 .* folder"),
        (b"id\n2.027E+11\n", "Row 2 .* rounded"),
        (b"id,surname\n1,One, Jr.\n", "Row 2 .* more cells"),
    ],
)
def test_a_roster_that_could_be_misread_is_refused_with_its_row(read, content, message):
    with pytest.raises(LabkitError, match=message):
        read(content)
