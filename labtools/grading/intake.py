"""Repair collected submissions in place. What the student handed in is kept."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import nbformat

from labengine.errors import LabkitError
from labkit.study.records import write_whole
from labtools.grading import files, handins
from labtools.grading.course import Course, MasterCopy
from labtools.grading.rebuild import rebuild


def intake(course: Course, assignment: str) -> Iterator[tuple[str, list[str]]]:
    """Each student, with the reasons that their work may need review."""
    master = course.master(assignment)
    if not (students := handins.collected(course, assignment)):
        raise LabkitError(f"Nothing is collected. Run: nbgrader collect {assignment}")
    for student in students:
        try:
            yield student, _repair(master, course.folder("submitted", student, assignment))
        except OSError as error:
            yield student, [f"not repaired: {error}"]


def _repair(master: MasterCopy, folder: Path) -> list[str]:
    notebooks = rebuild(master, folder)
    repaired = {f"{name}.ipynb": nbformat.writes(nb).encode() for name, nb in notebooks.items()}
    originals = [f for f in files.in_folder(folder) if f.is_notebook or f.is_archive]
    # A link shows as a refusal, under another name.
    paths = [folder.joinpath(*file.parts) for file in originals]
    paths = [path if path.exists() else path.with_suffix("") for path in paths]
    if paths != [folder / name for name in repaired] or not all(
        handins.holds(folder / name, data) for name, data in repaired.items()
    ):
        kept = handins.unused(folder.parent / ".replaced", folder.name)
        shutil.copytree(folder, kept, symlinks=True)
        for name, data in repaired.items():
            write_whole(folder / name, data)
        for path in set(paths) - {folder / name for name in repaired}:
            path.unlink()
    notes = [cell.metadata.get("labkit", {}) for nb in notebooks.values() for cell in nb.cells]
    reasons = [
        "differing copies of an answer" if n.get("copies") else n.get("doubt") for n in notes
    ]
    return list(dict.fromkeys(filter(None, reasons)))
