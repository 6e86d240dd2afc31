"""Read multiple-choice questions from a TOML file."""

import random
import tomllib
from dataclasses import dataclass
from pathlib import Path

from labengine.errors import LabkitError


@dataclass(frozen=True)
class Option:
    text: str
    why: str
    right: bool = False
    chapter: str = ""
    """The notebook that teaches it, such as "04-queues"."""


@dataclass(frozen=True)
class Question:
    text: str
    options: list[Option]


def read_questions(path: Path) -> list[Question]:
    """Options come back in a fixed shuffle, so where an author put the right one says nothing."""
    questions = []
    quiz = tomllib.loads(path.read_text("utf-8-sig"))
    for entry in quiz["question"]:
        options = [Option(**option) for option in entry["option"]]
        if sum(option.right for option in options) != 1:
            raise LabkitError(f"{path.name}: give exactly one right option to {entry['text']!r}")
        random.Random(quiz.get("shuffle", "") + entry["text"]).shuffle(options)
        questions.append(Question(entry["text"], options))
    return questions
