"""Read a student's code without running it."""

import ast
import re
import warnings

from labengine.judge.answer_errors import LONGEST_SOURCE
from labkit.study.catalogue import answered

HEADER = re.compile(r"^(?=#[ \t]*answer[ \t]*:)", re.IGNORECASE | re.MULTILINE)


def parsed(source: str) -> ast.Module | None:
    if len(source) > LONGEST_SOURCE:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def meaning(source: str) -> str:
    """Equal for two copies of code that differ only in comments and layout."""
    try:
        return ast.dump(tree) if (tree := parsed(source)) else source.strip()
    except RecursionError:
        return source.strip()


def definitions(source: str) -> set[str]:
    """The functions and classes at its top level, even if it has a syntax error."""
    return set(re.findall(r"^(?:(?:async +)?def|class) +(\w+)", source, re.MULTILINE))


def answers_in(source: str) -> dict[str, str]:
    """By exercise, each part of a cell that starts with an answer's first line."""
    parts: dict[str, str] = {}
    for part in HEADER.split(source.lstrip()):
        if name := answered(part):
            parts[name] = parts.get(name, "") + part
    if len(parts) == 1:
        return dict.fromkeys(parts, source)
    return {name: source if relies_on(part, source) else part for name, part in parts.items()}


def names_used(source: str) -> set[str]:
    nodes = ast.walk(tree) if (tree := parsed(source)) else []
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def relies_on(source: str, context: str) -> bool:
    """Whether it uses a name that only the context gives a value."""
    if not (own := parsed(source)) or not (other := parsed(context)):
        return False
    bound = _bound(other) - _bound(own)
    return bool(names_used(source) & bound) or "*" in bound


def _bound(node: ast.AST) -> set[str]:
    """At the top level."""
    names, waiting = set(), [node]
    while waiting:
        match node := waiting.pop():
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.alias(name, asname):
                names.add(asname or name)
                names.update([] if asname else name.split(".")[:1])
            case ast.Name(name, ast.Store()):
                names.add(name)
            case _:
                waiting += ast.iter_child_nodes(node)
    return names
