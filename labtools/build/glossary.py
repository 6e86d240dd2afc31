"""Make the glossary from each chapter's table of terms, and notebooks/translations.csv."""

import csv
import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from labengine.errors import LabkitError
from labkit.views.anomalies import vocabulary
from labtools.build.outputs import METADATA

INTRODUCTION = """# Glossary

Every term of the course, with the chapter that teaches it, and its name in Arabic, French and \
Turkish. The names are machine-translated, and no person has checked them. A product is known by \
its English name everywhere, so for a product they spell out that name or say what it is."""
HEADER = "| Term | Meaning | Chapter | Arabic | French | Turkish |\n|:--|:--|--:|--:|:--|:--|"


class Term(NamedTuple):
    name: str
    meaning: str
    chapter: Path


def terms(notebooks: Path) -> Iterator[Term]:
    for chapter in sorted(notebooks.glob("[0-9]*.ipynb")):
        text = "\n\n".join(cell.source for cell in nbformat.read(chapter, 4).cells)
        for table in re.findall(r"^## Terms\n\n((?:\|.*\n)+)", text + "\n", re.MULTILINE):
            for row in table.splitlines()[2:]:
                name, meaning = map(str.strip, row.strip("| ").split("|"))
                yield Term(name, meaning, chapter)


def glossary(notebooks: Path) -> str:
    """The text of glossary.ipynb."""
    with (notebooks / "translations.csv").open(encoding="utf-8-sig", newline="") as file:
        translations = {row["term"]: row for row in csv.DictReader(file)}
    everything = sorted(terms(notebooks), key=lambda term: term.name.casefold())
    if missing := [term.name for term in everything if term.name not in translations]:
        raise LabkitError(f"Add these to notebooks/translations.csv: {', '.join(missing)}")

    cells = [new_markdown_cell(INTRODUCTION, id="introduction")]
    for initial, group in groupby(everything, key=lambda term: term.name[0].upper()):
        rows = [_row(term, translations[term.name]) for term in group]
        source = "\n".join([f"## {initial}\n", HEADER, *rows])
        cells.append(new_markdown_cell(source, id=f"letter-{initial}"))
    cells.append(new_markdown_cell(_anomalies(), id="anomalies"))
    return nbformat.writes(new_notebook(cells=cells, metadata=METADATA)) + "\n"


def _anomalies() -> str:
    rows = [
        "## Anomalies\n\nWhat a failed check can say.\n",
        "| Anomaly | Meaning | Chapters |\n|:--|:--|:--|",
    ]
    for entry in sorted(vocabulary().values(), key=lambda entry: entry.id):
        chapters = dict.fromkeys(lesson.chapter for lesson in entry.lessons)
        links = ", ".join(f"[{int(chapter[:2])}]({chapter}.ipynb)" for chapter in chapters)
        rows.append(f"| **{entry.name}** | {entry.meaning} | {links} |")
    return "\n".join(rows)


def _row(term: Term, names: dict[str, str]) -> str:
    spans = [
        f'<span lang="{code}" dir="{direction}">{escape(names[code], quote=False)}</span>'
        for code, direction in (("ar", "rtl"), ("fr", "ltr"), ("tr", "ltr"))
    ]
    link = f"[{int(term.chapter.name[:2])}]({term.chapter.name})"
    return f"| {' | '.join([f'**{term.name}**', term.meaning, link, *spans])} |"
