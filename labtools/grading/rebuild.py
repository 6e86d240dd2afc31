"""Find a student's answers, whatever happened to their notebook, and put them in a clean copy.

Nothing else of theirs is kept, so edited checks, points and outputs count for nothing.
"""

import ast
import json
import re
import warnings
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from nbgrader.utils import is_solution

from labengine.judge.answer_errors import LONGEST_SOURCE
from labengine.judge.source import plain_source
from labkit.study.catalogue import answered
from labtools.grading import files
from labtools.grading.course import MasterCopy
from labtools.grading.files import File, Refused

MOST_COPIES = 5


@dataclass(frozen=True)
class Cell:
    source: str
    is_code: bool
    id: str
    doubt: str
    """What an earlier repair noted."""


def rebuild(master: MasterCopy, folder: Path) -> dict[str, NotebookNode]:
    """An answer cell's metadata may hold a `doubt`, a reason not to trust a failure, and
    `copies`, the number of differing copies that follow it."""
    cells, troubles = [], []
    handed_in = files.notebooks(files.in_folder(folder))
    for file in handed_in:
        try:
            cells += _read(file)
        except Refused as reason:
            troubles.append(plain_source(str(reason)))
    trouble = "; ".join(troubles[:3]) if handed_in else "no notebook was handed in"
    rebuilt = deepcopy(master.notebooks)
    for notebook in rebuilt.values():
        notebook.cells = [
            new for cell in notebook.cells for new in _fill(cell, master, cells, trouble)
        ]
    return rebuilt


def _fill(
    cell: NotebookNode, master: MasterCopy, cells: list[Cell], trouble: str
) -> list[NotebookNode]:
    if not is_solution(cell):
        return [cell]
    found, doubt = _candidates(cell, master, cells)
    doubt = next((c.doubt for c in found if c.doubt), trouble or doubt)
    cell.source, *others = [c.source for c in found[:MOST_COPIES]] or [cell.source]
    cell.metadata["labkit"] = {"doubt": doubt, "copies": len(others)}
    copies = [
        new_code_cell(source, id=f"copy-{n}-{cell.id}"[:64]) for n, source in enumerate(others)
    ]
    return [cell, *copies]


def _candidates(
    starter: NotebookNode, master: MasterCopy, cells: list[Cell]
) -> tuple[list[Cell], str]:
    """The differing attempts, by the surest sign that finds any, and the doubt that it leaves."""
    name = answered(starter.source)
    free = [cell for cell in cells if answered(cell.source) not in set(master.functions) - {name}]
    by_id = [cell for cell in free if cell.id == starter.metadata.nbgrader.grade_id]
    signs = [(by_id, "")]
    if name in master.functions:
        headed = [cell for cell in free if answered(cell.source) == name]
        defines = re.compile(rf"^def {re.escape(master.functions[name])}\(", re.MULTILINE)
        defining = [cell for cell in free if cell.is_code and defines.search(cell.source)]
        signs = [
            ([cell for cell in headed if cell.is_code], ""),
            (by_id, ""),
            ([*headed, *defining], "the answer is not in an answer cell"),
        ]
    blank = {_meaning(starter.source, starter), _meaning("", starter)}
    for found, doubt in signs:
        attempts = {_meaning(cell.source, starter): cell for cell in reversed(found)}
        if distinct := [cell for key, cell in reversed(attempts.items()) if key not in blank]:
            return distinct, doubt
    untouched = [cell for found, _ in signs for cell in found]
    return untouched[:1], "" if untouched else "no answer cell"


def _meaning(source: str, starter: NotebookNode) -> str:
    """Equal for two copies of code that differ only in comments and layout."""
    if starter.cell_type != "code" or len(source) > LONGEST_SOURCE:
        return source.strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source.strip()


def _read(file: File) -> list[Cell]:
    try:
        content = json.loads(file.read())
        if "cells" not in content and ".ipynb" not in file.name.lower():
            return []  # some other JSON file
        return [_cell(cell) for cell in content["cells"]]
    except (ValueError, RecursionError):
        raise Refused(f"{file.name} is cut short, or is not JSON in Unicode") from None
    except (LookupError, TypeError, AttributeError):
        raise Refused(f"{file.name} is not a notebook") from None


def _cell(cell: dict[str, Any]) -> Cell:
    def noted(tool: str, key: str) -> str:
        match cell.get("metadata"):
            case dict(metadata) if isinstance(metadata.get(tool), dict):
                return plain_source(str(metadata[tool].get(key) or "")[:500])
        return ""

    source = plain_source("".join(cell.get("source") or "")[: 2 * LONGEST_SOURCE + 2])
    identity = noted("nbgrader", "grade_id") or str(cell.get("id"))
    return Cell(source, cell.get("cell_type") == "code", identity, noted("labkit", "doubt"))
