"""Find a student's answers, whatever happened to their notebook, and put them in a clean copy.

Nothing else of theirs is kept, so edited checks, points, metadata and outputs count for nothing.
"""

import json
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from nbgrader.utils import is_solution

from labengine.judge.answer_errors import LONGEST_SOURCE
from labengine.judge.source import plain_source
from labkit.study.catalogue import answered
from labtools.grading import answer_code, files, handins
from labtools.grading.course import MasterCopy
from labtools.grading.files import File, Problem, Refused

MOST_COPIES = 5
MISPLACED = "the answer is not in an answer cell"


@dataclass(frozen=True)
class HandedInCell:
    source: str
    is_code: bool
    id: str
    claims_doubt: bool

    @cached_property
    def answers(self) -> dict[str, str]:
        return answer_code.answers_in(self.source)


@dataclass(frozen=True)
class FoundAnswer:
    source: str
    doubt: str = ""
    """A reason not to trust a failure."""
    copies: list[str] = field(default_factory=list)
    """Other answer cells that differ from it."""
    correction: str = ""
    """What to judge if it fails: the one other cell that defines its functions again."""


def rebuild(master: MasterCopy, folder: Path) -> dict[str, NotebookNode]:
    """An answer cell's metadata holds its `doubt`, its `correction`, and the number of `copies`
    that follow it."""
    cells, trouble = _read_all(folder)
    rebuilt = _rebuild(master, cells, trouble)
    if any(cell.claims_doubt for cell in cells) and (earlier := handins.replaced(folder)):
        # Release 0.2.0's intake rewrote doubtful work too. Believe only the original that it kept.
        original = _rebuild(master, *_read_all(earlier[-1]))
        if _sources(original) == _sources(rebuilt):
            return original
    return rebuilt


def _sources(notebooks: dict[str, NotebookNode]) -> list[str]:
    return [cell.source for notebook in notebooks.values() for cell in notebook.cells]


def _rebuild(
    master: MasterCopy, cells: list[HandedInCell], trouble: str
) -> dict[str, NotebookNode]:
    rebuilt = deepcopy(master.notebooks)
    for notebook in rebuilt.values():
        starters, notebook.cells = notebook.cells, []
        for cell in starters:
            notebook.cells.append(cell)
            if is_solution(cell):
                found = _find(cell, master, cells)
                cell.source = found.source
                cell.metadata["labkit"] = {
                    "doubt": trouble or found.doubt,
                    "copies": len(found.copies),
                    "correction": found.correction,
                }
                for n, source in enumerate(filter(None, [*found.copies, found.correction])):
                    notebook.cells.append(new_code_cell(source, id=f"copy-{n}-{cell.id}"[:64]))
    return rebuilt


def _find(starter: NotebookNode, master: MasterCopy, cells: list[HandedInCell]) -> FoundAnswer:
    name = answered(starter.source) or ""
    function = master.functions.get(name)
    free = [cell for cell in cells if not cell.answers.keys() & master.functions.keys()]
    headed = [cell.answers[name] for cell in cells if cell.is_code and name in cell.answers]
    by_id = [cell.source for cell in free if cell.id == starter.metadata.nbgrader.grade_id]
    if not function:
        by_id += headed
    meaning = answer_code.meaning if starter.cell_type == "code" else str.strip

    def attempts(sources: list[str], *known: str) -> list[str]:
        """Each one once, leaving out the blank."""
        distinct = {meaning(source): source for source in reversed(sources)}
        dull = set(map(meaning, [starter.source, "", *known]))
        return [source for key, source in reversed(distinct.items()) if key not in dull]

    in_place = attempts(headed if function else []) or attempts(by_id)
    answer, *copies = in_place[:MOST_COPIES] or [*headed, *by_id, starter.source][:1]
    absent = "" if headed or by_id else "no answer cell"
    if copies or not function:
        return FoundAnswer(answer, absent, copies)
    own = {function, *answer_code.definitions(answer) & answer_code.names_used(answer)}
    code = [cell.source for cell in free if cell.is_code]
    elsewhere = [source for source in code if answer_code.definitions(source) & own]
    elsewhere += [
        cell.answers.get(name, cell.source)
        for cell in cells
        if (name in cell.answers and not cell.is_code)
        or _also_defines(cell, function, name, master)
    ]
    if not (others := attempts(elsewhere, answer)):
        return FoundAnswer(answer, absent)
    if len(others) > 1:
        if in_place:
            return FoundAnswer(answer, "other cells define its functions again")
        return FoundAnswer(others[0], MISPLACED, others[1:MOST_COPIES])
    [other] = others
    if function not in answer_code.definitions(other) or answer_code.relies_on(other, answer):
        other = f"{answer}\n\n\n{other}"
    if in_place:
        return FoundAnswer(answer, "another cell defines its functions again", correction=other)
    return FoundAnswer(other, MISPLACED)


def _also_defines(cell: HandedInCell, function: str, name: str, master: MasterCopy) -> bool:
    """Whether it is another exercise's cell, which has this one's function as well."""
    its_own = {master.functions[other] for other in cell.answers if other in master.functions}
    is_another = its_own and name not in cell.answers and function not in its_own
    return bool(is_another) and function in answer_code.definitions(cell.source)


def _read_all(folder: Path) -> tuple[list[HandedInCell], str]:
    """The cells of every notebook, and what was wrong with those that gave none."""
    cells, troubles = [], []
    handed_in = files.notebooks(files.in_folder(folder))
    for file in handed_in:
        try:
            cells += _read(file)
        except Refused as reason:
            troubles.append(plain_source(str(reason)))
    return cells, "; ".join(troubles[:3]) if handed_in else "no notebook was handed in"


def _read(file: File) -> list[HandedInCell]:
    data = file.read()
    if ".ipynb" not in file.name.lower() and b'"cells"' not in data.replace(b"\0", b""):
        return []  # some other JSON file
    try:
        return [_cell(cell) for cell in json.loads(data)["cells"]]
    except (ValueError, RecursionError):
        raise Refused(file.name, Problem.NOT_JSON) from None
    except (LookupError, TypeError, AttributeError):
        raise Refused(file.name, Problem.NOT_A_NOTEBOOK) from None


def _cell(cell: dict[str, Any]) -> HandedInCell:
    def noted(tool: str, key: str) -> str:
        match cell.get("metadata"):
            case dict(metadata) if isinstance(metadata.get(tool), dict):
                return str(metadata[tool].get(key) or "")
        return ""

    source = plain_source("".join(cell.get("source") or "")[: 2 * LONGEST_SOURCE + 2])
    identity = noted("nbgrader", "grade_id") or str(cell.get("id"))
    is_code = cell.get("cell_type") == "code"
    return HandedInCell(source, is_code, identity, bool(noted("labkit", "doubt")))
