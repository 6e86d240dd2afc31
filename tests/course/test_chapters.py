"""What every chapter has in common."""

import re
from collections import Counter

import nbformat
import pytest

from labkit import paths
from labkit.views.questions import read_questions
from labtools.build.glossary import glossary, terms

NOTEBOOKS = paths.course() / "notebooks"
CHAPTERS = sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)


def prose(chapter):
    cells = nbformat.read(chapter, 4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


@each_chapter
def test_a_chapter_links_to_its_assignment_and_to_what_comes_next(chapter):
    following = [*CHAPTERS, NOTEBOOKS / "glossary.ipynb"][CHAPTERS.index(chapter) + 1]
    assert f"]({following.name})" in prose(chapter).rpartition("## Next")[2]
    if (paths.course() / "solutions" / chapter.stem).exists():
        assert f"](../exercises/{chapter.stem}/{chapter.name})" in prose(chapter)


@each_chapter
def test_a_chapter_has_a_quiz_and_closes_in_the_usual_way(chapter):
    assert len(read_questions(NOTEBOOKS / "quizzes" / f"{chapter.stem}.toml")) >= 3
    if chapter.stem != "22-practice-exam":
        headings = re.findall(r"^## (.*)", prose(chapter), re.MULTILINE)
        assert headings[-4:] == ["Recap", "Terms", "Quiz", "Next"]


@each_chapter
def test_a_quiz_does_not_give_its_right_options_away_by_place_or_by_length(chapter):
    quiz = [q.options for q in read_questions(NOTEBOOKS / "quizzes" / f"{chapter.stem}.toml")]
    assert len({[option.right for option in options].index(True) for options in quiz}) > 1
    for pick in (min, max):
        assert not all(pick(options, key=lambda o: len(o.text)).right for options in quiz)


@each_chapter
def test_every_saved_picture_has_a_text_alternative(chapter):
    cells = [cell for cell in nbformat.read(chapter, 4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells), "run: ./course run NOTEBOOK"
    for output in (output for cell in cells for output in cell.outputs):
        for mime in (mime for mime in output.get("data", {}) if mime.startswith("image/")):
            assert output.metadata[mime]["alt"]


def test_the_glossary_is_current():
    saved = (NOTEBOOKS / "glossary.ipynb").read_text("utf-8")
    assert saved == glossary(NOTEBOOKS), "run: ./course build"


def test_each_term_is_defined_by_one_chapter():
    [(term, count)] = Counter(term.name.casefold() for term in terms(NOTEBOOKS)).most_common(1)
    assert count == 1, term
