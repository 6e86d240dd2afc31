"""A course folder to teach from, and notebooks as students hand them in."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from labkit import paths
from labkit.classroom.config import configure
from labkit.study.catalogue import Assignment, answered
from labtools.grading.course import Course

ROOT = paths.course()


class Classroom:
    """Teaches one assignment of the course, whose two exercises are worth 1 and 2 points."""

    name = "05-visibility-timeout"
    right = Assignment(ROOT / "solutions" / name).answer_cells()

    def __init__(self, root: Path):
        self.root = root
        shutil.copytree(ROOT / "solutions" / self.name, root / "solutions" / self.name)
        shutil.copy(ROOT / "nbgrader_config.py", root)

    def configure(self, *lines):
        with (self.root / "nbgrader_config.py").open("a") as config:
            print(*lines, sep="\n", file=config)

    def known(self, exercise, name):
        path = self.root / "solutions" / self.name / "answers" / exercise / f"{name}.py"
        return f"# answer: {exercise}\n{path.read_text()}"

    def notebook(self, answers=None):
        """The released notebook as JSON, answered rightly except where `answers` differs."""
        released = ROOT / "exercises" / self.name / f"{self.name}.ipynb"
        notebook = json.loads(released.read_bytes())
        for cell in notebook["cells"]:
            source = "".join(cell["source"])
            cell["source"] = (self.right | (answers or {})).get(answered(source), source)
        return notebook

    def wrong(self):
        """Earns the first exercise's point, and has a message processed twice in the second."""
        return self.notebook({"heartbeat": self.known("heartbeat", "wrong_no_heartbeat")})

    def write(self, path, content):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
        path.write_bytes(data)
        return path

    def run(self, program, *args, status=0, **options):
        command = [sys.executable, "-m", program, *map(str, args)]
        options = {"cwd": self.root, "capture_output": True, "text": True} | options
        done = subprocess.run(command, timeout=1800, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def grade(self, folder, *options, assignment=name):
        """The rows of the CSV, by student."""
        self.printed = self.run("labkit", "grade", assignment, folder, "--jobs", 1, *options).stdout
        return self.table(f"grades/{assignment}.csv", "student")

    def table(self, path, key):
        with (self.root / path).open(encoding="utf-8-sig", newline="") as file:
            return {row[key]: row for row in csv.DictReader(file)}

    def course(self, unconfined=False):
        config = configure(Config())
        config.CourseDirectory.root, config.Grading.unconfined = str(self.root), unconfined
        return Course(CourseDirectory(config=config), config)

    def gradebook(self):
        return self.course().gradebook()

    def feedback(self, student):
        return (self.root / "feedback" / student / self.name / f"{self.name}.html").read_text()


@pytest.fixture(scope="session")
def empty_gradebook(tmp_path_factory):
    """nbgrader takes a second to make one."""
    room = Classroom(tmp_path_factory.mktemp("empty"))
    room.gradebook().close()
    return room.root / "gradebook.db"


@pytest.fixture
def room(tmp_path, empty_gradebook):
    room = Classroom(tmp_path / "course")
    shutil.copy(empty_gradebook, room.root)
    return room


@pytest.fixture(scope="module")
def shared_room(tmp_path_factory):
    return Classroom(tmp_path_factory.mktemp("room") / "course")


@pytest.fixture(scope="session")
def guide():
    """The shell blocks of the instructor's guide, by the heading that each comes under."""
    sections = (ROOT / "docs" / "instructors-guide.md").read_text().split("\n## ")[1:]
    blocks = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return {section.partition("\n")[0]: blocks.findall(section) for section in sections}


@pytest.fixture
def shell(tmp_path):
    """The variables of a terminal that is set up as the guide says, for a new user."""
    (home := tmp_path / "user").mkdir()
    inherited = {n: v for n, v in os.environ.items() if not n.startswith(("JUPYTER", "XDG_"))}
    return inherited | {
        "HOME": str(home),
        "COURSE": str(ROOT),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "LABKIT_HOME": str(paths.home()),
    }
