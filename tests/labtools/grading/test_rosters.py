"""Class lists as spreadsheets save them."""

import openpyxl
import pytest

from labengine.errors import LabkitError
from labtools.grading import roster_file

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
        return roster_file.read(tmp_path / "roster.csv", encoding)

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
    assert roster_file.read(tmp_path / "roster.xlsx") == STUDENTS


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
        (b'id,surname\n1,One\n2,"Two\n3,Three\n', "Row 3 .* quote"),
        (b'id,surname\n1,"One\n2,"Two"\n', "Row 2 .* quote"),
        (b'id,surname,notes\n1,One,"a\nb"\n2,Two,"c\n3,Three,5"\n', "Row 4 .* quote"),
        (b'id,surname\n1,"One', "Row 2 .* quote"),
        (b"id,surname\n1,One\nTotal: 1\n", "Row 3 .* total"),
        (b"id,surname\n7,One\nTotal,1\n", "Row 3 .* total"),
        (b"id,surname\nsum.one,\nTotal,1 student\n", "Row 3 .* total"),
        (b"id\ns1\n1 student\n", "Row 3 .* total"),
        (b"id,Canvas ID\ns1,7\ns2,7\n", "Row 3 .* Canvas ID 7 to a second"),
    ],
)
def test_a_roster_that_could_be_misread_is_refused_with_its_row(read, content, message):
    with pytest.raises(LabkitError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("heading", "one", "test"),
    [
        ("Student", '"One, Student"', '"Student, Test"'),
        ("LastName,FirstName", "One,Student", "X,Y"),
    ],
)
def test_canvas_gradebook_gives_logins_and_ids_without_its_extra_rows(read, heading, one, test):
    gap = "," * heading.count(",")
    lines = [
        f"{heading},ID,SIS User ID,SIS Login ID,Section,Week 5 (71)",
        f"{gap},,,,,Manual Posting",
        f"    Points Possible{gap},,,,,3.00",
        f"{one},111,A01,s1,Monday,",
        f"{one},112.0,A02,,Monday,",
        f"{test},999,,{'4c96f' * 8},Monday,",
    ]
    names = {"first_name": "Student", "last_name": "One"}
    assert read("\n".join(lines).encode()) == [
        {"id": "s1", "lms_user_id": "111", **names},
        {"id": "A02", "lms_user_id": "112", **names},
    ]


@pytest.mark.parametrize(
    "content",
    [
        b'"First name","Last name","Email address",Groups\nStudent,One,s1@example.org,\n',
        b'"First name",Surname,"ID number","Email address"\nStudent,One,,s1@example.org\n',
        b'"Full name","Email address"\n"Student One",s1@example.org\n',
    ],
)
def test_without_an_id_the_email_is_the_id(read, content):
    email = "s1@example.org"
    assert read(content) == [
        {"id": email, "email": email, "first_name": "Student", "last_name": "One"}
    ]
