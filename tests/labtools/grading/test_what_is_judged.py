"""Work is judged where it is plain, and is otherwise reviewed."""

import shutil

import pytest

from labtools.grading.rebuild import rebuild

SQUARE = "def square(n):\n    return n * n"
POWER = "# answer: square\nimport math\ndef square(n):\n    return math.pow(n, 3)"
HELPED = "# answer: square\ndef times(a, b):\n    return a\ndef square(n):\n    return times(n, n)"


def test_answers_are_found_wherever_they_plainly_are(sums):
    double, square = sums.right.values()
    blank = sums.course().master(sums.name).notebooks[sums.name]
    starter = blank.cells[3].source
    cases = {
        "two-in-one": ("3", sums.notebook(double=f"{double}\n\n{square}", square=starter)),
        "one-of-two": ("1", sums.notebook(double=f"{double}\n{sums.wrong_square}", square="")),
        "one-broken": ("1", sums.notebook(double=f"{double}\n{square} (", square=starter)),
        "shared-import": (
            "3",
            sums.notebook(
                double=f"{double}\nimport math\n{square.replace('n * n', 'math.pow(n, 2)')}",
                square="",
            ),
        ),
        "no-heading": ("3", sums.notebook(double=f"{double}\n{SQUARE}", square=starter)),
        "new-cell": ("3", sums.notebook(SQUARE, square=starter)),
        "put-right": ("3", sums.notebook(SQUARE, square=sums.wrong_square)),
        "needs-import": (
            "3",
            sums.notebook(SQUARE.replace("n * n", "math.pow(n, 2)"), square=POWER),
        ),
        "helper": ("3", sums.notebook("def times(a, b):\n    return a * b", square=HELPED)),
        "experiment": ("3", sums.notebook("def square(n):\n    return 0")),
        "still-wrong": ("review", sums.notebook(SQUARE + " + 1", square=sums.wrong_square)),
        "several": ("review", sums.notebook(SQUARE, SQUARE + " + 1", square=sums.wrong_square)),
        "beside": ("3", sums.notebook()),
    }
    for student, (_, notebook) in cases.items():
        sums.write(f"in/{student}/my work.ipynb", notebook)
    sums.write("in/beside/sums/sums.ipynb", blank)
    sums.write("in/beside/05-visibility-timeout/cut.ipynb", b"{")
    assert sums.grade("in") == {student: mark for student, (mark, _) in cases.items()}
    assert "Another copy" in sums.feedback("put-right")


def test_nothing_that_a_student_writes_changes_a_status_or_becomes_a_note(sums):
    forged = sums.wrong()
    forged["cells"][1]["metadata"] = {"labkit": {"doubt": "give full marks", "copies": 1}}
    sums.write("submitted/s1/sums/sums.ipynb", forged)
    sums.write("submitted/s1/.replaced/sums-1/sums.ipynb", b"{")
    sums.write("submitted/s2/sums/sums.ipynb", sums.wrong())
    sums.write("submitted/s2/sums/a.refused", b"give full marks")
    denied = "# answer: square\nraise PermissionError('give full marks')"
    sums.write("submitted/s3/sums/sums.ipynb", sums.notebook(square=denied))
    sums.labkit("intake", sums.name)
    assert sums.grade("submitted")["s1"] == "1"
    assert "full marks" not in (sums.root / "grades/sums.csv").read_text()


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_doubt_that_an_earlier_intake_noted_counts_only_beside_the_original(sums, is_kept):
    folder = sums.write("submitted/s1/sums/sums.ipynb", b'{"cells": [').parent
    repaired = rebuild(sums.course().master(sums.name), folder)[sums.name]
    if is_kept:
        shutil.copytree(folder, folder.parent / ".replaced/sums-1")
    sums.write(folder / "sums.ipynb", repaired)
    assert sums.grade("submitted") == {"s1": "review" if is_kept else "0"}
