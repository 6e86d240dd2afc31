"""The quiz that ends a chapter. Its questions are in quizzes/NAME.toml, out of sight."""

from collections.abc import Callable
from html import escape
from pathlib import Path

import ipywidgets as widgets

from labengine.errors import LabkitError
from labkit import paths
from labkit.views.markup import BAD, GOOD, callout, inline
from labkit.views.questions import Option, Question, read_questions
from labkit.views.widget import LinkedHTML, show


def quiz(name: str) -> None:
    """Ask a chapter's questions, and explain whichever option the reader picks."""
    for folder in (Path.cwd(), paths.course() / "notebooks"):
        path = folder / "quizzes" / f"{name}.toml"
        if path.exists():
            break
    else:
        raise LabkitError(f"There is no quiz named {name!r}.")
    numbered = list(enumerate(read_questions(path), start=1))
    tally = widgets.HTML()
    first_tries: dict[int, bool] = {}

    def count(number: int, right: bool) -> None:
        first_tries.setdefault(number, right)
        tally.value = (
            f"Right at the first try: {sum(first_tries.values())} of {len(first_tries)}. "
            f"Not yet answered: {len(numbered) - len(first_tries)}."
        )

    show(
        widgets.VBox([*(ask(number, question, count) for number, question in numbered), tally]),
        {"text/html": "\n".join(still(number, question) for number, question in numbered)},
        f"A quiz of {len(numbered)} questions",
    )


def explain(option: Option) -> str:
    html = f"<strong>{'Right.' if option.right else 'Not this one.'}</strong> {inline(option.why)}"
    if option.chapter:
        link = f'href="{escape(option.chapter)}.ipynb" target="_blank"'
        html += f" See <a {link}>chapter {int(option.chapter[:2])}</a>."
    return html


# ipywidgets gives a radio label one line of fixed height; these options are sentences.
STYLE = """<style>
.labkit-quiz .widget-radio-box label {height: auto; line-height: 1.5; margin: 2px 0;
  white-space: normal; display: flex; flex-direction: row-reverse; justify-content: flex-end;
  align-items: flex-start; gap: 4px; cursor: pointer}
.labkit-quiz .widget-radio-box input {flex: none; height: 1.5em; margin: 0 4px 0 2px}
.labkit-quiz .widget-html-content {line-height: 1.5}
.labkit-quiz a {color: var(--jp-content-link-color); text-decoration: underline}
</style>"""


def ask(number: int, question: Question, count: Callable[[int, bool], None]) -> widgets.Widget:
    choice = widgets.RadioButtons(
        options=[option.text.replace("`", "") for option in question.options],
        value=None,
        layout={"width": "auto"},
    )
    feedback = LinkedHTML()

    def respond(_: object) -> None:
        option = question.options[choice.index]
        feedback.write(callout(explain(option), GOOD if option.right else BAD))
        count(number, option.right)

    choice.observe(respond, "index")
    text = widgets.HTML(f"{STYLE}<strong>{number}.</strong> {inline(question.text)}")
    box = widgets.VBox([text, choice, feedback], layout={"margin": "0 0 14px", "max_width": "52em"})
    return box.add_class("labkit-quiz")


def still(number: int, question: Question) -> str:
    options = "".join(
        f"<details><summary>{inline(option.text)}</summary><p>{explain(option)}</p></details>"
        for option in question.options
    )
    text = f'<p style="margin-bottom: 0.3em"><strong>{number}.</strong> {inline(question.text)}</p>'
    return f'<div style="margin-bottom: 1.2em">{text}{options}</div>'
