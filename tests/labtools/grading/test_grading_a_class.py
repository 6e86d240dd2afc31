"""One class, with everything that happens to notebooks on their way to the instructor."""

import io
import json
import zipfile
from copy import deepcopy

import pytest

from labtools.grading.files import LARGEST_FILE


def cell(notebook, identity):
    return next(cell for cell in notebook["cells"] if cell.get("id") == identity)


def code(source):
    return {"cell_type": "code", "metadata": {}, "outputs": [], "source": source}


def right_despite(room):
    names = "stripped copied deleted-check noisy huge-output answer-moved"
    notebooks = {name: room.notebook() for name in names.split()}
    for each in notebooks["stripped"]["cells"]:
        each["metadata"] = {}
        del each["id"]
    notebooks["stripped"]["metadata"] = {}
    notebooks["copied"]["cells"] += deepcopy(notebooks["copied"]["cells"])
    notebooks["copied"]["cells"][-2]["source"] += "\n# a comment makes no difference\n"
    notebooks["deleted-check"]["cells"].pop()
    noise = "\nimport sys\nprint('x' * 20_000_000, file=sys.stderr)"
    cell(notebooks["noisy"], "visibility-timeout")["source"] += noise
    stream = {"output_type": "stream", "name": "stdout", "text": "x" * 20_000_000}
    cell(notebooks["huge-output"], "heartbeat")["outputs"] = [stream]
    notebooks["answer-moved"]["cells"].append(code(room.right["heartbeat"]))
    cell(notebooks["answer-moved"], "heartbeat")["source"] = "# answer: heartbeat"
    windows = room.notebook({k: v.replace("\n", "\r\n") for k, v in room.right.items()})
    text = json.dumps(windows, indent=1).replace("\n", "\r\n")
    return notebooks | {"windows": text.encode("utf-8-sig")}


def wrong_despite(room):
    notebooks = {name: room.wrong() for name in ("redefined", "edited-cells", "edited-checks")}
    notebooks["redefined"]["cells"].insert(2, code("def check(name): return None"))
    cell(notebooks["redefined"], "heartbeat")["source"] += "\ndef check(name): return None"
    check = cell(notebooks["edited-cells"], "check-heartbeat")
    check["source"], check["metadata"]["nbgrader"]["points"] = "2", 50
    check["metadata"]["mark"] = {"share": 1}
    check["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "2"}}]
    return notebooks


def unjudgeable(room):
    missing, twice = room.notebook(), room.notebook()
    missing["cells"].remove(cell(missing, "heartbeat"))
    twice["cells"].append(code(room.known("heartbeat", "wrong_no_delete")))
    truncated = json.dumps(room.notebook()).encode()[:900]
    return {"truncated": truncated, "no-answer": missing, "two-copies": twice, "not-one": b"[1]"}


@pytest.fixture(scope="module")
def rows(shared_room):
    room = shared_room
    everyone = right_despite(room) | wrong_despite(room) | unjudgeable(room)
    everyone["untouched"] = room.notebook({name: f"# answer: {name}" for name in room.right})
    hostile = "# answer: heartbeat\nraise ValueError('<script>alert(1)</script>')"
    everyone["=1+1"] = room.notebook({"heartbeat": hostile})
    for student, content in everyone.items():
        room.write(f"in/{student}/{room.name}.ipynb", content)
    room.write("in/renamed/My Homework (1).ipynb.txt", room.notebook())
    room.write("in/renamed/.ipynb_checkpoints/old-checkpoint.ipynb", room.wrong())
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("../work/answers.ipynb", json.dumps(room.notebook()))
    room.write("in/zipped/work.zip", zipped.getvalue())
    room.write("in/edited-checks/checks.py", b"raise SystemExit")
    room.write("in/only-a-pdf/report.pdf", b"%PDF")
    with room.write("in/too-large/big.ipynb", b"").open("r+b") as file:
        file.truncate(LARGEST_FILE + 1)
    (room.root / "in/linked").mkdir()
    solution = room.root / "solutions" / room.name / f"{room.name}.ipynb"
    (room.root / "in/linked/mine.ipynb").symlink_to(solution)
    return room.grade("in")


RIGHT = "stripped copied deleted-check noisy huge-output answer-moved windows renamed zipped"


@pytest.mark.parametrize("student", RIGHT.split())
def test_a_right_answer_gets_full_marks_whatever_befell_its_notebook(rows, student):
    assert [rows[student][c] for c in ("score", "max_score", "status")] == ["3", "3", "graded"]


@pytest.mark.parametrize("student", ["redefined", "edited-cells", "edited-checks"])
def test_a_wrong_answer_gets_nothing_whatever_was_done_to_its_checks(rows, student):
    assert [rows[student][c] for c in ("score", "max_score", "status")] == ["1", "3", "graded"]
    assert rows[student]["note"] == "heartbeat: Processed twice"


def test_an_empty_answer_is_an_earned_zero(rows):
    assert (rows["untouched"]["score"], rows["untouched"]["status"]) == ("0", "graded")


@pytest.mark.parametrize(
    ("student", "reason"),
    [
        ("truncated", "cut short"),
        ("no-answer", "no answer cell"),
        ("two-copies", "differing copies"),
        ("not-one", "is not a notebook"),
        ("only-a-pdf", "no notebook"),
        ("too-large", "limit of 100 MB"),
        ("linked", "is a link"),
    ],
)
def test_what_cannot_be_judged_is_left_for_review(rows, shared_room, student, reason):
    assert (rows[student]["status"], rows[student]["score"]) == ("review", "")
    assert reason in rows[student]["note"]
    with shared_room.gradebook() as gradebook:
        grade = gradebook.find_grade("check-heartbeat", *[shared_room.name] * 2, student)
        assert (grade.auto_score, grade.needs_manual_grade) == (None, True)
    assert "Awaiting review" in shared_room.feedback(student)
    assert "Score:" not in shared_room.feedback(student)


def test_feedback_names_the_anomaly_and_draws_it_but_shows_no_solution(rows, shared_room):
    page = shared_room.feedback("redefined")
    assert "Score: 1 / 3" in page
    assert "<h2>Keep a long job alive</h2>" in page
    assert "Processed twice." in page
    assert "worker B received" in page.partition("data:image/svg+xml")[2]
    for student in ("untouched", "truncated", "linked"):
        page = shared_room.feedback(student)
        assert "change_message_visibility" not in page
        assert "set_queue_attributes" not in page
    assert {path.suffix for path in (shared_room.root / "feedback").rglob("*.*")} == {".html"}


def test_what_a_student_wrote_stays_text_in_the_table_and_the_page(rows, shared_room):
    assert rows["'=1+1"]["score"] == "1"
    assert "<script>" not in shared_room.feedback("=1+1")
    assert "&lt;script&gt;" in shared_room.feedback("=1+1")


def test_huge_output_is_not_stored_again(rows, shared_room):
    for step in ("autograded", "feedback"):
        assert max(p.stat().st_size for p in (shared_room.root / step).rglob("*")) < 100_000


def test_the_summary_counts_the_commonest_anomalies(rows, shared_room):
    summary = (shared_room.root / "grades" / f"{shared_room.name}-summary.txt").read_text()
    assert "14 graded, 7 for review" in summary
    assert "heartbeat: 9 of 14 passed\n     3  Processed twice" in summary
    assert summary in shared_room.printed
