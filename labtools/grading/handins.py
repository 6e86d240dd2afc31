"""Who handed in what: a folder or a file for each student, or a Moodle or Canvas download."""

import itertools
import re
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from labtools.grading import files
from labtools.grading.course import Course
from labtools.grading.files import RECEIPT, REFUSED, File, Refused
from labtools.grading.roster import Roster

MOODLE = re.compile(r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_")
CANVAS = re.compile(
    r"(?P<name>[^_]*)_(?P<late>(?:LATE|late)_)?(?P<number>\d+)_(\d+_|text\.|link\.)"
)
LMS_ID = "lms_id.txt"
LONGEST_ID = 200


@dataclass
class HandIn:
    name: str
    lms_id: str = ""
    """As "moodle 123" or "canvas 123"."""
    late: bool = False
    files: list[File] = field(default_factory=list)


def collected(course: Course, assignment: str) -> list[str]:
    """The students who have a folder for this assignment in submitted/."""
    everyone = sorted(path.name for path in course.step("submitted").glob("[!.]*"))
    return [name for name in everyone if course.folder("submitted", name, assignment).is_dir()]


def sort_out(course: Course, assignment: str, where: Path) -> tuple[dict[str, HandIn], list[str]]:
    """Each student's files by their id, and the names of the files that are nobody's."""
    found: dict[tuple[str, str], HandIn] = {}
    strays = []
    for file in _unwrap(_list(course, where), assignment, where):
        if owner := _owner(file):
            hand_in = found.setdefault((owner.name, owner.lms_id), owner)
            hand_in.files.append(file)
            hand_in.late |= owner.late
        else:
            strays.append("/".join(file.parts))
    if where.is_dir() and where != course.root and not any(lms_id for _, lms_id in found):
        for empty in where.glob("[!.]*/"):
            if not any(empty.iterdir()):
                found.setdefault((_tidy(empty.name), ""), HandIn(_tidy(empty.name)))
    for hand_in in found.values():
        # A student's folder may hold other assignments too.
        ours = [file for file in hand_in.files if assignment in file.parts[:-1]]
        hand_in.files = ours if any(file.is_notebook for file in ours) else hand_in.files
    return _identify(course, assignment, list(found.values())), strays


def receive(hand_in: HandIn, folder: Path) -> None:
    """Copy the notebooks to the student's folder in submitted/. Earlier work is moved aside."""
    contents = {LMS_ID: hand_in.lms_id.encode()} if hand_in.lms_id else {}
    # In a download from Moodle or Canvas, a timestamp could only be the student's own.
    receipt = [file for file in hand_in.files if file.name in RECEIPT and not hand_in.lms_id]
    for number, file in enumerate([*files.notebooks(hand_in.files), *receipt]):
        name = _tidy(file.name)[-50:].lstrip(".")
        name = f"{number}-{name}" if name in contents else name
        try:
            contents[name] = file.read()
        except Refused as reason:
            contents[name.removesuffix(REFUSED) + REFUSED] = str(reason).encode(errors="replace")
    extra = {file.name for file in files.notebooks(files.in_folder(folder))} - set(contents)
    if folder.is_dir() and not extra and all(holds(folder / n, d) for n, d in contents.items()):
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    arriving = Path(tempfile.mkdtemp(prefix=".arriving-", dir=folder.parent))
    for name, data in contents.items():
        (arriving / name).write_bytes(data)
    arriving.chmod(folder.parent.stat().st_mode)
    if folder.exists():
        folder.rename(unused(folder.parent / ".replaced", folder.name))
    arriving.rename(folder)


def unused(parent: Path, name: str) -> Path:
    parent.mkdir(exist_ok=True)
    return next(p for n in itertools.count(1) if not (p := parent / f"{name}-{n}").exists())


def holds(path: Path, data: bytes) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes() == data


def _list(course: Course, where: Path) -> list[File]:
    if not where.is_dir():
        return files.in_archive(where, where.name)
    steps = ("source", "release", "submitted", "autograded", "feedback")
    ours = [*map(course.step, steps), course.root / "grades"]
    return list(files.in_folder(where, skip=[folder.resolve() for folder in ours]))


def _unwrap(found: list[File], assignment: str, where: Path) -> list[File]:
    """Zipping a folder puts one more folder around the whole class."""
    if len({file.parts[0] for file in found}) != 1 or min(len(f.parts) for f in found) < 2:
        return found
    inner = [replace(file, parts=file.parts[1:]) for file in found]
    folders = {file.parts[0] for file in inner if len(file.parts) > 1 and file.is_notebook}
    is_class = len(folders) > 1 and not folders & {assignment, "exercises"}
    is_download = any(MOODLE.match(f.parts[0]) or CANVAS.match(f.parts[0]) for f in inner)
    is_namesake = where.is_file() and found[0].parts[0] == where.stem
    if MOODLE.match(found[0].parts[0]) or not (is_class or is_download or is_namesake):
        return found
    return inner


def _owner(file: File) -> HandIn | None:
    top = _tidy(file.parts[0])
    if ".." in file.parts:
        return None
    if match := MOODLE.match(top):
        owner = HandIn(match["name"], f"moodle {match['number']}")
    elif len(file.parts) > 1:
        owner = HandIn(top)
    elif match := CANVAS.match(top):
        owner = HandIn(match["name"], f"canvas {match['number']}", bool(match["late"]))
    elif file.is_notebook or file.is_archive:
        owner = HandIn(re.sub(r"(?i)(\.(ipynb|json|txt|zip|refused))+$", "", top))
    else:
        return None
    # Canvas leaves out the letters of a name that are not Latin, which may be all of them.
    owner.name = owner.name.strip().lstrip(".") or owner.lms_id.replace(" ", "_")
    return owner if 0 < len(owner.name.encode()) <= LONGEST_ID else None


def _tidy(name: str) -> str:
    return re.sub(r"[\x00-\x1f\ud800-\udfff]", "_", unicodedata.normalize("NFC", name))


def _identify(course: Course, assignment: str, hand_ins: Sequence[HandIn]) -> dict[str, HandIn]:
    """The roster's id if one student fits, or else the name. Namesakes keep their numbers."""
    roster = Roster(course)
    earlier = {}
    for student in collected(course, assignment):
        if (note := course.folder("submitted", student, assignment) / LMS_ID).is_file():
            earlier[note.read_text(errors="replace")] = student
    wanted = defaultdict(list)
    for hand_in in hand_ins:
        known = hand_in.lms_id and roster.find(hand_in.name, hand_in.lms_id)
        wanted[earlier.get(hand_in.lms_id) or known or hand_in.name].append(hand_in)
    taken, result = Counter(earlier.values()), {}
    for student, claimants in wanted.items():
        for hand_in in claimants:
            is_clear = earlier.get(hand_in.lms_id) == student or len(claimants) + taken[student] < 2
            numbered = f"{hand_in.name}_{hand_in.lms_id.partition(' ')[2]}"
            result[student if is_clear or not hand_in.lms_id else numbered] = hand_in
    return dict(sorted(result.items()))
