"""The wheel, installed outside the checkout with whatever versions resolve today."""

import os
import subprocess
import sys

from labkit import paths
from labkit.study import catalogue
from labtools.build.browser import started

CHAPTER = "05-visibility-timeout"


def test_the_wheel_runs_start_a_chapter_and_a_check(tmp_path, own_home):
    environment = {**os.environ, "PYTHONPATH": "", "PATH": os.defpath, "UV_SYSTEM_CERTS": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    options = {"cwd": tmp_path, "env": environment}

    def run(*command):
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    uv = (sys.executable, "-m", "uv")
    python, labkit = tmp_path / "env/bin/python", tmp_path / "env/bin/labkit"
    run(*uv, "build", "--python", sys.executable, "--out-dir", "dist", paths.course())
    run(*uv, "venv", "--python", sys.executable, "env")
    run(*uv, "pip", "install", "--python", python, *tmp_path.glob("dist/*.whl"))
    packaged = run(python, "-c", "from labkit import paths; print(paths.course())")
    assert packaged.startswith(str(tmp_path / "env"))

    answer = catalogue.find("heartbeat", catalogue.packaged()).answer_cells()["heartbeat"]
    (tmp_path / "answer.py").write_text(answer)
    with started(tmp_path / "mine", [labkit], **options) as course:
        run(labkit, "run", course.workspace / "notebooks" / f"{CHAPTER}.ipynb")
        assert run(labkit, "check", "heartbeat", "answer.py").startswith("Passed.")
