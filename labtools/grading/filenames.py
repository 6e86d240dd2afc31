"""What the name of a file or folder in a download says about whose it is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable

from labtools.grading.origin import Origin

MOODLE = re.compile(r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_")
CANVAS_FILE = r"_(?P<file>[1-9]\d*_|text\.|link\.)"
CANVAS = [
    re.compile(rf"(?P<late>LATE_)?(?P<name>(?P<number>anon_(?!LATE_)[A-Za-z0-9]+)){CANVAS_FILE}"),
    re.compile(rf"(?P<name>.*?)_(?P<late>(?:LATE|late)_)?(?P<number>[1-9]\d*){CANVAS_FILE}"),
]
WORK_WORDS = """
    answer answers assignment attempt backup blank chapter checkpoint code complete completed copy
    corrected decoupled done draft ex exercise exercises final first fixed homework hw ipynb lab
    last latest main mine my nb new notebook notebooks notes of old one orig original part released
    rev revised scratch second sheet solution solutions solved src starter submission task template
    temp test the tmp two untitled updated version week work worked
"""
CLASS_WORDS = """
    all batch class cohort download downloads export hand handins inbox late resubmissions section
    sections students submissions submitted tutorial uploads
"""


def tidy(name: str) -> str:
    return re.sub(r"[\x00-\x1f\ud800-\udfff]", "_", unicodedata.normalize("NFC", name))


def stem(name: str) -> str:
    return re.sub(r"(?i)(\.(ipynb|json|txt|zip|refused))+$", "", name)


def without_copy_number(name: str) -> str:
    """A browser adds one to the second download of a name."""
    return re.sub(r" ?\(\d+\)$", "", name)


def is_about_work(name: str, titles: Collection[str]) -> bool:
    """As "Copy of my answers (2)" is, and "s2" is not."""
    words = _words(name, titles)
    telling = {word for word in words if not _is_counter(word)}
    is_version = bool(re.fullmatch(r"(?i)[vq]\d", name))
    return is_version or (bool(telling) and telling <= {*WORK_WORDS.split()})


def is_about_a_class(name: str, titles: Collection[str]) -> bool:
    """As "Section B" and "week 5 submissions" are."""
    words = {word for word in _words(name, titles) if word.isalpha() and len(word) > 1}
    about_class = words & {*CLASS_WORDS.split()}
    others = words - about_class - {*WORK_WORDS.split(), "ins"}
    # Those can be part of a person's name.
    return bool(about_class - {"all", "hand", "late"} or (about_class and not others))


def _words(name: str, titles: Collection[str]) -> list[str]:
    name = name.casefold()
    for title in titles:
        name = re.sub(rf"(?<![^\W_]){re.escape(title.casefold())}(?![^\W_])", " assignment ", name)
    return re.findall(r"(?<![^\W_])[a-z]\d+(?![^\W_])|\d+|[^\W\d_]+", name)


def _is_counter(word: str) -> bool:
    return bool(re.fullmatch(r"\d\d?|[a-z]|[vq]\d\d?", word))


def lms_origins(paths: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], Origin]:
    """For each file or folder that Moodle or Canvas named, by its path."""
    found, canvas = {}, defaultdict(list)
    for path in paths:
        for depth, part in enumerate(map(tidy, path), start=1):
            if match := MOODLE.match(part):
                number = match["number"]
                name = f"Participant_{number}" if match["name"] == "Participant" else match["name"]
                found[path[:depth]] = _origin(name, f"moodle {number}")
                break
        else:
            if match := next(filter(None, (form.match(part) for form in CANVAS)), None):
                canvas[path[:-1], match["number"]].append((path, match))
    for (_, number), named in canvas.items():
        # Canvas gives an ID to one name, and a file's number to one file. These only look alike:
        # ann_5_1_work and bob_5_1_work, or work_5_1_ann and work_5_1_bob.
        file_ids = {match["file"] for _, match in named}
        if len({match["name"] for _, match in named}) == 1 and len(file_ids) == len(named):
            for path, match in named:
                found[path] = _origin(match["name"], f"canvas {number}", bool(match["late"]))
    return found


def _origin(name: str, lms_id: str, is_late: bool = False) -> Origin:
    # Canvas may leave out the letters of a name that are not Latin, which may be all of them.
    return Origin(name.strip().lstrip(".") or lms_id.replace(" ", "_"), lms_id, is_late)
