import itertools
import subprocess
import sys
import textwrap
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from labkit.lab import Account


@pytest.fixture
def lab():
    """A fresh account on a stopped clock."""
    with Account("stopped") as account:
        yield account


@pytest.fixture
def sqs(lab):
    return lab.client("sqs")


@pytest.fixture
def sns(lab):
    return lab.client("sns")


@pytest.fixture
def run_labkit():
    """Run the real command, and return the finished process."""

    def run(*args, **options):
        command = [sys.executable, "-m", "labkit", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)

    return run


@pytest.fixture
def own_home(tmp_path, monkeypatch, run_labkit):
    """An empty LABKIT_HOME, for tests that start, kill or stop servers."""
    monkeypatch.setenv("LABKIT_HOME", str(tmp_path / "home"))
    yield tmp_path / "home"
    run_labkit("down")


@pytest.fixture(scope="session")
def grading(tmp_path_factory):
    """`with grading(CHECKS) as desk: desk.judge(exercise, source)`: a real grader, on an assignment
    that has this checks.py and these solutions, in a course folder at `desk.root`."""
    import nbformat
    from nbgrader.coursedir import CourseDirectory
    from traitlets.config import Config

    from labkit.classroom.config import configure
    from labtools.grading.course import Course
    from labtools.grading.grader import Grader

    @contextmanager
    def open_desk(checks, solutions=None, unconfined=False):
        root = tmp_path_factory.mktemp("course")
        (folder := root / "solutions" / "set").mkdir(parents=True)
        (folder / "checks.py").write_text(checks)
        cells = [f"# answer: {name}\n{source}" for name, source in (solutions or {}).items()]
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        nbformat.write(notebook, folder / "set.ipynb")
        config = configure(Config())
        config.CourseDirectory.root, config.Grading.unconfined = str(root), unconfined
        course, seeds = Course(CourseDirectory(config=config), config), itertools.count()

        def judge(exercise, source, seed=None, folder=folder):
            master = SimpleNamespace(source=folder, version="1")
            seed = next(seeds) if seed is None else seed
            return grader.judge(master, exercise, textwrap.dedent(source), seed).decisive

        with closing(Grader(course)) as grader:
            yield SimpleNamespace(root=root, course=course, judge=judge)

    return open_desk
