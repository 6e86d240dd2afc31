"""Learners keep their edited chapters and instructors their assignments, so names must last."""

import inspect
import json
import pkgutil
import re
from pathlib import Path

import pytest

from labkit import paths

ROOT = paths.course()
LIST = Path(__file__).with_name("public-names.txt")
LINES = [line for line in LIST.read_text().splitlines() if line and not line.startswith("#")]
NAMES = {line.partition("(")[0] for line in LINES}
USERS = (
    "notebooks/*.ipynb",
    "solutions/**/*.ipynb",
    "solutions/**/*.py",
    "labtools/**/templates/**/*.in",
    "hub/*.py",
    "nbgrader_config.py",
    "README.md",
    "docs/**/*.md",
)
FOR_CONTRIBUTORS = ("architecture.md", "benchmarks.md", "testing.md")
FLOOR = r"\blab(?:kit|engine|tools)"
MOST_LINES = 5500


def names_in(text):
    found = set(re.findall(rf"(?<![\w./-]){FLOOR}(?:\.\w+)+", text))
    for module, names in re.findall(rf"from ({FLOOR}[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        imported = re.findall(r"(\w+)(?: as \w+)?", re.sub("#.*", "", names))
        found |= {f"{module}.{name}" for name in imported}
    return found


def text_of(path):
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"])
    return path.read_text("utf-8")


def fault_in(line):
    """Why a program that follows this line of the list would no longer run, if it would not."""
    name, is_called, parameters = line.removesuffix(")").partition("(")
    parent, _, member = name.rpartition(".")
    try:
        owner = pkgutil.resolve_name(parent)
        if inspect.isclass(owner) and not is_called and is_attribute(owner, member):
            return None
        thing = pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return "it is gone"
    if not is_called:
        return None

    signature = inspect.signature(thing)
    if inspect.isclass(owner) and inspect.isfunction(inspect.getattr_static(owner, member)):
        signature = signature.replace(parameters=list(signature.parameters.values())[1:])
    words = re.findall(r"[^, ]+", parameters)
    named = [word for word in words if not word.startswith("*")]
    positional = [word.strip("=") for word in re.findall(r"[^, ]+", parameters.partition("*")[0])]
    kinds = {parameter.kind for parameter in signature.parameters.values()}
    try:
        signature.bind(**dict.fromkeys(word.strip("=") for word in named))
        signature.bind(**dict.fromkeys(word for word in named if not word.endswith("=")))
        bound = signature.bind_partial(*positional).arguments
    except TypeError as error:
        return str(error)
    if bound != {word: word for word in positional}:
        return f"its parameters are now {signature}"
    for pattern, kind in ((r"\*\w+", "VAR_POSITIONAL"), (r"\*\*\w+", "VAR_KEYWORD")):
        if any(re.fullmatch(pattern, word) for word in words) and kind not in map(str, kinds):
            return f"its parameters are now {signature}"
    return None


def is_attribute(cls, name):
    """Whether an instance has it, though the class may not."""
    return any(
        name in inspect.get_annotations(base) or name in vars(base).get("__static_attributes__", ())
        for base in cls.__mro__
    )


def test_every_public_name_still_works():
    assert {line: fault for line in LINES if (fault := fault_in(line))} == {}


def test_the_list_of_public_names_is_current():
    files = [p for pattern in USERS for p in ROOT.glob(pattern) if p.name not in FOR_CONTRIBUTORS]
    used = {name: path.relative_to(ROOT) for path in files for name in names_in(text_of(path))}
    assert "labkit.kernel.Exercise" in used
    private = [f"{name} in {path}" for name, path in used.items() if not name.startswith("labkit.")]
    assert private == [], "Only names in labkit are for users."
    unlisted = [name for name in used if not any(f"{n}.".startswith(f"{name}.") for n in NAMES)]
    assert not unlisted, "\n".join([f"Add to {LIST.relative_to(ROOT)}:", *sorted(unlisted)])


@pytest.mark.parametrize(
    "line",
    [
        "labkit.cafe.nothing",
        "labkit.Lab.nothing",
        "labkit.cafe.queues.fill(sqs, url, bodies)",
        "labkit.cafe.queues.fill(queue_url, sqs, bodies)",
        "labkit.cafe.queues.fill(sqs, queue_url)",
        "labkit.cafe.queues.fill(sqs, queue_url, bodies=)",
        "labkit.cafe.queues.fill(sqs, queue_url, bodies, **more)",
        "labkit.Lab.skip(seconds=, minutes=)",
    ],
)
def test_a_change_that_would_break_a_caller_is_noticed(line):
    assert fault_in(line)


def test_names_are_found_however_they_are_imported():
    text = "from labkit.a import (\n b as c,  # no\n d,\n)\nimport labtools.e\n`labkit.f.g()`."
    assert names_in(text) == {"labkit.a", "labkit.a.b", "labkit.a.d", "labtools.e", "labkit.f.g"}


def test_labkit_stays_small():
    lines = sum(path.read_bytes().count(b"\n") for path in (ROOT / "labkit").rglob("*.py"))
    assert lines <= MOST_LINES, "Machinery belongs in labengine/ or labtools/."
