"""check, hint and solution, in a real kernel."""

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

ANSWER = """# answer: visibility-timeout
def fix_timeout(sqs, queue_url, longest):
    print("<b>mine</b>")
    sqs.set_queue_attributes(QueueUrl=queue_url, Attributes={"VisibilityTimeout": str(%s)})
"""
CHECK = 'check("visibility-timeout")'
CELLS = {
    "early answer": ANSWER % "longest - 60",
    "import": "from labkit import check, hint, solution",
    "failed": CHECK,
    "better answer": ANSWER % "longest * 2",
    "passed": CHECK,
    "not run": 'check("heartbeat")',
    "unknown": 'check("heart-beat")',
    "first hint": 'hint("heartbeat")',
    "more hints": 'for _ in range(4): hint("heartbeat")',
    "solution": 'solution("heartbeat")',
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    notebook = new_notebook(cells=[new_code_cell(source) for source in CELLS.values()])
    resources = {"metadata": {"path": str(tmp_path_factory.mktemp("learner"))}}
    NotebookClient(notebook, allow_errors=True, timeout=300, resources=resources).execute()
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def test_a_failure_names_the_anomaly_draws_it_and_raises_in_one_line(outputs):
    words, picture, error = outputs["failed"]
    assert words.data["text/plain"].startswith("Processed twice.")
    assert "&lt;b&gt;mine&lt;/b&gt;" in words.data["text/html"]
    assert "worker B received" in picture.data["image/svg+xml"]
    assert (error.ename, len(error.traceback)) == ("NotPassed", 1)
    assert words.data["text/plain"].partition(".")[0] in error.traceback[0]


def test_the_latest_answer_is_judged_and_a_pass_returns_nothing(outputs):
    assert [output.output_type for output in outputs["passed"]] == ["display_data"] * 2
    assert outputs["passed"][0].data["text/plain"].startswith("Passed.")


def test_a_missing_answer_or_exercise_is_explained(outputs):
    assert "Run the answer cell first" in outputs["not run"][0].evalue
    assert "no exercise named 'heart-beat'" in outputs["unknown"][0].evalue


def test_hints_come_one_at_a_time(outputs):
    shown = outputs["first hint"] + outputs["more hints"]
    assert [output.data["text/plain"].count("Hint ") for output in shown] == [1, 2, 3, 3, 3]


def test_the_solution_is_shown_without_markers(outputs):
    text = outputs["solution"][0].data["text/plain"]
    assert "change_message_visibility" in text and "SOLUTION" not in text
