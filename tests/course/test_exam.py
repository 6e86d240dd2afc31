"""The practice exam gives nothing away, and its answer sheet asks the same questions."""

from collections import Counter

import nbformat
import pytest

from labengine.judge.judge import judge
from labkit import paths
from labkit.study import catalogue
from labkit.views.questions import read_questions

NOTEBOOKS = paths.course() / "notebooks"
QUESTIONS = read_questions(NOTEBOOKS / "quizzes" / "22-practice-exam.toml")
RELEASED = paths.course() / "exercises" / "22-practice-exam"


def place_of_right_option(options):
    return [option.right for option in options].index(True)


def test_it_has_thirty_questions_that_cover_every_chapter():
    assert [len(question.options) for question in QUESTIONS] == [4] * 30
    chapters = {path.stem for path in NOTEBOOKS.glob("[0-9]*.ipynb")} - {"22-practice-exam"}
    options = [option for question in QUESTIONS for option in question.options]
    assert {option.chapter for option in options if option.right} == chapters
    assert all(option.why and option.chapter in chapters for option in options)


@pytest.mark.parametrize("order", [lambda option: 0, lambda option: len(option.text)])
def test_guessing_by_position_or_by_length_earns_about_a_quarter(order):
    places = Counter(place_of_right_option(sorted(q.options, key=order)) for q in QUESTIONS)
    assert max(places.values()) <= 11


def test_the_released_sheet_has_the_same_options_and_no_explanation():
    cells = [cell.source for cell in nbformat.read(RELEASED / "22-practice-exam.ipynb", 4).cells]
    everything = "".join(cells) + (RELEASED / "checks.py").read_text()
    for number, question in enumerate(QUESTIONS, start=1):
        lines = [f"- **{x}.** {o.text}" for x, o in zip("ABCD", question.options, strict=True)]
        assert f"**{number}.** {question.text}\n\n" + "\n".join(lines) in cells
        assert not any(option.why in everything for option in question.options)


def test_each_right_answer_earns_its_share():
    key = {
        n: "ABCD"[place_of_right_option(q.options)] for n, q in enumerate(QUESTIONS[:6], start=1)
    }
    exam = catalogue.Assignment(RELEASED).exercises["practice-exam"]
    assert judge(exam, f"def my_answers(): return {key}", seed=0).score == pytest.approx(6 / 30)
