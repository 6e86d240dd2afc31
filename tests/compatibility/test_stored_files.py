"""What release 0.2.0 wrote still opens whole. The files in 0.2.0/ are its own: never edit them.

course.zip is an instructor's folder after `labkit grade` and `nbgrader export`. Each student is
named for what became of their work. workspace.zip is part of a workspace in which one exercise
was passed and one failed.
"""

import csv
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from nbgrader.api import Gradebook
from traitlets.config import PyFileConfigLoader
from traitlets.utils.importstring import import_item

from labkit import paths
from labtools.workspace.workspace import Workspace

RELEASE = Path(__file__).with_name("0.2.0")
NAME = "05-visibility-timeout"
EDITED = f"exercises/{NAME}/{NAME}.ipynb"
MARKS = {
    "right": ("3", "graded"),
    "wrong": ("1", "graded"),
    "late": ("2.4", "graded"),
    "manual": ("2.5", "graded"),
    "review": ("", "review"),
}
COMMENT = "The right idea, but it never runs."


def unpacked(name, folder):
    with zipfile.ZipFile(RELEASE / f"{name}.zip") as archive:
        archive.extractall(folder / name)
    return folder / name


@pytest.fixture
def course(tmp_path):
    return unpacked("course", tmp_path)


@pytest.fixture
def workspace(tmp_path):
    return unpacked("workspace", tmp_path)


def run(folder, *command):
    command = [sys.executable, "-m", *command]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def table(path, key):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def test_a_gradebook_exports_every_mark_as_it_did(course):
    run(course, "nbgrader", "export", "--to", "now.csv")
    then, now = (table(course / name, "student_id") for name in ("export.csv", "now.csv"))
    assert set(now) == set(then) == {*MARKS, "missing"}
    for student, row in then.items():
        del row["note"]
        assert {column: now[student][column] for column in row} == row
    assert "Processed twice" in now["wrong"]["note"]
    assert "by hand" in now["manual"]["note"]
    assert "cut short" in now["review"]["note"]


def test_grading_again_keeps_every_mark_comment_and_submission(course):
    handed_in = {path: path.read_bytes() for path in course.glob("submitted/*/*/*")}
    run(course, "labkit", "grade", NAME, "submitted", "--jobs", "1")
    rows = table(course / "grades" / f"{NAME}.csv", "student")
    assert {name: (rows[name]["score"], rows[name]["status"]) for name in MARKS} == MARKS
    assert {path: path.read_bytes() for path in handed_in} == handed_in
    assert COMMENT in (course / "feedback" / "manual" / NAME / f"{NAME}.html").read_text()
    with Gradebook(f"sqlite:///{course}/gradebook.db", "decoupled") as gradebook:
        assert {student.id for student in gradebook.students} == {*MARKS, "missing"}
        assert gradebook.find_grade("check-heartbeat", NAME, NAME, "manual").manual_score == 1.5


def test_progress_is_shown_and_added_to(workspace):
    shown = run(workspace, "labkit", "progress")
    assert "✓ visibility-timeout" in shown
    assert "✗ heartbeat" in shown

    progress = workspace / ".labkit" / "progress.json"
    before = json.loads(progress.read_bytes())["exercises"]
    answer = min(paths.course().glob(f"solutions/{NAME}/answers/heartbeat/right*.py"))
    (workspace / "answer.py").write_bytes(answer.read_bytes())
    run(workspace, "labkit", "check", "heartbeat", "answer.py")
    after = json.loads(progress.read_bytes())["exercises"]
    assert after["visibility-timeout"] == before["visibility-timeout"]
    assert after["heartbeat"]["attempts"] == 2
    assert "passed" in after["heartbeat"]


def test_an_update_keeps_the_edited_file_and_refreshes_the_others(workspace):
    mine = (workspace / EDITED).read_bytes()
    others = [path.relative_to(workspace) for path in workspace.glob("[a-z]*/**/*.*")]
    others.remove(Path(EDITED))
    assert "docs/architecture.md" in Workspace(workspace).update().refreshed
    assert (workspace / EDITED).read_bytes() == mine
    for name in others:
        assert (workspace / name).read_bytes() == (paths.course() / name).read_bytes()

    run(workspace, "labkit", "reset", NAME)
    assert [path.read_bytes() for path in workspace.glob("backups/*/*.ipynb")] == [mine]


@pytest.mark.parametrize("name", ["nbgrader_config.py", "hub/nbgrader_config.py"])
def test_nbgrader_settings_load_and_name_classes_that_exist(name):
    config = PyFileConfigLoader(name, str(RELEASE)).load_config()
    assert config.CourseDirectory.source_directory == "solutions"
    assert callable(import_item(config.GenerateFeedback.exporter_class))


def test_hub_settings_load_and_name_a_command_that_runs(tmp_path):
    config = PyFileConfigLoader("hub/jupyterhub_config.py", str(RELEASE)).load_config()
    home = {"HOME": str(tmp_path), "LABKIT_HOME": str(tmp_path / "state")}
    done = subprocess.run(
        [*config.Spawner.cmd, "--version"],
        env=config.Spawner.environment | home,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "decoupled-workspace" / EDITED).exists()
