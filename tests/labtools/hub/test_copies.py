"""A student's one copy of an assignment, when an instructor releases theirs."""

import json
import shutil

import nbformat
import pytest

from labkit import paths
from labtools.hub import copies

NAME = "05-visibility-timeout"
NOTEBOOK = f"{NAME}.ipynb"
ANSWER = "# answer: heartbeat\nmine = 1"


def copy_to(folder):
    return shutil.copytree(paths.course() / "exercises" / NAME, folder / NAME)


@pytest.fixture
def mine(tmp_path):
    return copy_to(tmp_path / "workspace" / "exercises")


@pytest.fixture
def release(tmp_path):
    return copy_to(tmp_path / "outbound")


def texts(folder, name=NOTEBOOK):
    return [cell.source for cell in nbformat.read(folder / name, 4).cells]


def edit(folder, answer=None, added=None, title=None):
    notebook = nbformat.read(folder / NOTEBOOK, 4)
    [place] = [n for n, c in enumerate(notebook.cells) if c.source.startswith(ANSWER[:19])]
    notebook.cells[place].source = answer or notebook.cells[place].source
    notebook.cells[0].source = title or notebook.cells[0].source
    if added:
        notebook.cells.insert(place + 1, nbformat.v4.new_code_cell(added))
    nbformat.write(notebook, folder / NOTEBOOK)


def backups(mine):
    return list(mine.parents[1].glob("backups/*/*"))


def test_the_courses_own_release_leaves_work_exactly_as_it_is(mine, release):
    edit(mine, ANSWER, "scratch = 2")
    worked = (mine / NOTEBOOK).read_bytes()
    assert not copies.is_fetched(release, mine)
    copies.fetch(release, mine)
    assert copies.is_fetched(release, mine)
    assert ((mine / NOTEBOOK).read_bytes(), backups(mine)) == (worked, [])


def test_each_changed_release_arrives_with_the_students_work_in_it(mine, release):
    edit(mine, ANSWER, "scratch = 2")
    for version in (1, 2):
        worked, before = (mine / NOTEBOOK).read_bytes(), backups(mine)
        edit(release, title=f"Version {version}")
        (release / "checks.py").write_text(f"version = {version}")
        assert not copies.is_fetched(release, mine)
        copies.fetch(release, mine)

        expected = texts(release)
        [place] = [n for n, text in enumerate(expected) if text.startswith(ANSWER[:19])]
        expected[place : place + 1] = [ANSWER, "scratch = 2"]
        assert texts(mine) == expected
        assert (mine / "checks.py").read_text() == f"version = {version}"
        assert [path.read_bytes() for path in set(backups(mine)) - set(before)] == [worked]
    nbformat.validate(json.loads((mine / NOTEBOOK).read_bytes()))


def test_an_untouched_copy_is_replaced_and_an_instructors_own_assignment_is_added(mine, release):
    edit(release, answer="# answer: heartbeat\nnew_starter = 1")
    copies.fetch(release, mine)
    assert (texts(mine), backups(mine)) == (texts(release), [])
    copies.fetch(release, own := mine.with_name("30-refunds"))
    assert texts(own) == texts(release)


def test_an_answer_whose_cell_was_dropped_or_whose_file_is_broken_is_not_lost(mine, release):
    edit(mine, ANSWER)
    notebook = nbformat.read(release / NOTEBOOK, 4)
    notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith(ANSWER[:19])]
    nbformat.write(notebook, release / NOTEBOOK)
    copies.fetch(release, mine)
    assert ANSWER in texts(mine)

    (mine / NOTEBOOK).write_text("cut sho")
    edit_title = nbformat.v4.new_markdown_cell("New")
    nbformat.write(nbformat.v4.new_notebook(cells=[edit_title]), release / NOTEBOOK)
    copies.fetch(release, mine)
    assert texts(mine) == ["New"]
    assert "cut sho" in [path.read_text() for path in backups(mine)]


@pytest.mark.parametrize(
    ("linked", "fetched", "kept"),
    [
        (ANSWER, None, {ANSWER}),
        (None, ANSWER, {ANSWER}),
        (ANSWER, ANSWER, {ANSWER}),
        (ANSWER, f"{ANSWER}1", {ANSWER, f"{ANSWER}1"}),
    ],
)
def test_the_two_copies_of_an_older_workspace_become_one_folder(mine, linked, fetched, kept):
    workspace = mine.parents[1]
    second = copy_to(workspace / "decoupled")
    (second / "feedback").mkdir()
    (second / "feedback" / "page.html").write_text("3 / 3")
    edit(mine, linked), edit(second, fetched)
    copies.gather(workspace)

    notebooks = [texts(mine, path.name) for path in mine.glob("*.ipynb")]
    answers = [text for cells in notebooks for text in cells if text.startswith(ANSWER[:19])]
    assert sorted(answers) == sorted(kept)
    assert (mine / "feedback" / "page.html").read_text() == "3 / 3"
    assert not (workspace / "decoupled").exists()
