"""The chapters and checks of release 0.2.0, as learners and instructors still have them, run on
today's code. They come from the repository's history, so a shallow clone must be deepened."""

import io
import subprocess
import tarfile

import pytest

from labengine.judge.judge import judge
from labkit import paths
from labkit.study.catalogue import Assignment
from labtools.build.outputs import refresh

RELEASE = "c7f5606"
pytestmark = pytest.mark.deep


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    command = ["git", "archive", RELEASE, "notebooks", "solutions"]
    archive = subprocess.run(command, cwd=paths.course(), capture_output=True)
    assert archive.returncode == 0, f"Try `git fetch --unshallow`. {archive.stderr.decode()}"
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("number", [f"{n:02}" for n in range(24)])
def test_a_released_chapter_runs_and_its_solutions_pass_its_checks(released, number):
    [chapter] = released.glob(f"notebooks/{number}-*.ipynb")
    refresh(chapter)  # raises if a cell does
    for folder in released.glob(f"solutions/{chapter.stem}"):
        assignment = Assignment(folder)
        for name, source in assignment.answer_cells().items():
            verdict = judge(assignment.exercises[name], source, seed=0)
            assert verdict.passed, verdict.decisive
