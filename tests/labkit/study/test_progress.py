import os
import subprocess
import sys

import pytest

from labkit.study.catalogue import find, packaged
from labkit.study.progress import Progress
from labtools.workspace.workspace import Workspace

WRITER = """
import sys
from pathlib import Path
from labkit.study.records import Record
for n in range(25):
    with Record(Path(sys.argv[1]), "exercises").editing() as entries:
        entries[f"{sys.argv[2]}-{n}"] = {}
"""


@pytest.fixture
def progress(tmp_path):
    Workspace(tmp_path).update()
    return Progress(tmp_path)


def test_next_is_the_first_exercise_not_passed_and_a_pass_is_kept(progress, tmp_path, run_labkit):
    first, second, *_ = progress.report().steps
    progress.record(first.exercise, passed=True)
    progress.record(first.exercise, passed=False)
    progress.record(second.exercise, passed=False)
    said = run_labkit("progress", cwd=tmp_path / "notebooks").stdout
    assert f"✓ {first.exercise}" in said
    assert f"✗ {second.exercise}" in said
    assert "Passed 1 of" in said
    assert f"Next: {second.exercise}, in {second.notebook}" in said


def test_a_check_in_a_terminal_counts_in_the_workspace_that_holds_the_file(
    progress, tmp_path, run_labkit
):
    first, answer = progress.report().steps[0], tmp_path / "answer.py"
    answer.write_text(find(first.exercise, packaged()).answer_cells()[first.exercise])
    assert run_labkit("check", first.exercise, answer).returncode == 0
    assert progress.report().steps[0].passed


def test_progress_stored_in_format_1_opens_whole(progress, tmp_path):
    (tmp_path / ".labkit" / "progress.json").write_text(
        '{"version": 1, "exercises": {"heartbeat": {"attempts": 1},'
        ' "webhook": {"attempts": 2, "passed": "2027-01-02T16:02:16+00:00"}}}'
    )
    tried = {step.exercise: step.passed for step in progress.report().steps if step.tried}
    assert tried == {"heartbeat": False, "webhook": True}


def test_outside_a_workspace_nothing_is_recorded():
    Progress(None).record("heartbeat", passed=True)
    assert Progress(None).report().passed == 0


def test_writers_at_once_lose_nothing(tmp_path):
    path = tmp_path / "progress.json"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert path.read_text().count("{}") == 75


def test_a_write_that_is_cut_short_leaves_the_earlier_progress(progress, monkeypatch):
    progress.record("heartbeat", passed=True)

    def power_cut(descriptor):
        os.ftruncate(descriptor, 5)
        raise OSError

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(os, "fsync", power_cut)
        progress.record("visibility-timeout", passed=True)
    assert progress.report().passed == 1
    progress.record("visibility-timeout", passed=True)
    assert progress.report().passed == 2
