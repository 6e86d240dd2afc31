"""Change an answer in one small way at a time: the slips that a check ought to notice."""

import ast
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

OPERATORS: dict[type, type] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.FloorDiv, ast.Pow: ast.Mult},
    **{ast.Div: ast.FloorDiv, ast.FloorDiv: ast.Div, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In},
    **{ast.Is: ast.IsNot, ast.IsNot: ast.Is},
}
SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.Delete)
JUMPS = (ast.Continue, ast.Break, ast.Raise, ast.Return)
TEXT_WORDS = (
    "body",
    "text",
    "key",
    "name",
    "id",
    "value",
    "item",
    "details",
    "headline",
    "account",
)
"""A variable or a field whose name ends in one of these probably holds someone's text."""
CAP = 100


@dataclass(frozen=True)
class Mutant:
    change: str
    """As "before => after". It stays the same while the rest of the answer is edited."""
    source: str


def mutants(source: str) -> Iterator[Mutant]:
    tree = ast.parse(source)
    seen, counts = {ast.unparse(tree)}, Counter[str]()
    for place, node in enumerate(ast.walk(tree)):
        for field, index, old in _children(node):
            for new, span, change in _replacements(node, field, index, old):
                copy = deepcopy(tree)
                target = list(ast.walk(copy))[place]
                if index is None:
                    setattr(target, field, new[0])
                else:
                    getattr(target, field)[index : index + span] = new
                if (text := ast.unparse(copy)) not in seen:
                    seen.add(text)
                    change = change or f"{_brief(node)} => {_brief(target)}"
                    change = change if len(change) < 130 else _narrow(node, old, new[0])
                    counts[change] += 1
                    yield Mutant(change + f" #{counts[change]}" * (counts[change] > 1), text)


def _children(node: ast.AST) -> Iterator[tuple[str, int | None, ast.AST]]:
    for field, value in ast.iter_fields(node):
        for index, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(child, ast.AST):
                yield field, index, child


def _replacements(
    parent: ast.AST, field: str, index: int | None, old: ast.AST
) -> Iterator[tuple[list[Any], int, str]]:
    """New nodes, how many old ones they stand for, and the change in words if it needs them."""
    if isinstance(old, ast.stmt) and index is not None:
        if not isinstance(parent, ast.Module | ast.ClassDef):
            yield from _statements(old, getattr(parent, field)[index + 1 : index + 2])
    elif type(old) in OPERATORS and not _joins_text(parent):
        yield [OPERATORS[type(old)]()], 1, ""
    elif isinstance(old, ast.expr):
        yield from (([new], 1, "") for new in _expressions(parent, field, old))


def _statements(old: ast.stmt, following: list[ast.stmt]) -> Iterator[tuple[list[Any], int, str]]:
    if isinstance(old, JUMPS) or _has_effect(old):
        yield [ast.Pass()], 1, f"drop {_brief(old, 100)}"
    if isinstance(old, ast.Continue):
        yield [ast.Break()], 1, "continue => break"
    if isinstance(old, ast.While):
        test = ast.unparse(old.test)
        capped: Any = ast.parse(f"for _ in range({CAP}):\n if not ({test}): break").body[0]
        capped.body += old.body
        yield [capped], 1, f"at most {CAP} rounds of {_brief(old, 100)}"
    for after in following:
        acts = [_has_effect(s) or isinstance(s, ast.Try | ast.With) for s in (old, after)]
        if all(acts):
            yield [after, old], 2, f"swap {_brief(old, 50)} and {_brief(after, 50)}"


def _expressions(parent: ast.AST, field: str, old: ast.expr) -> Iterator[ast.expr]:
    text = ast.unparse(old)
    match old:
        case ast.Constant(value=bool(value)):
            if not isinstance(parent, ast.While):
                yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + step) for step in (1, -1) if value + step >= 0)
        case ast.Constant(value="true" | "false" as value):
            yield ast.Constant("true" if value == "false" else "false")
        case ast.UnaryOp(op=ast.Not()):
            yield old.operand
        case ast.Compare(ops=[ast.IsNot()], comparators=[ast.Constant(value=None)]):
            yield old.left
        case ast.Compare(ops=[ast.Is()], comparators=[ast.Constant(value=None)]):
            yield ast.UnaryOp(ast.Not(), old.left)
    if field == "iter" and not isinstance(old, ast.Tuple | ast.List):
        yield _parse(f"__import__('itertools').islice({text}, {CAP})")
    if isinstance(parent, ast.ExceptHandler) and text in ("Exception", "BaseException"):
        yield _parse("(OSError, RuntimeError, ValueError, LookupError)")
    if _passes_text(parent, field, old):
        yield from (_parse(f"{text}.{method}()") for method in ("lower", "strip"))
        yield _parse(f"{text}[:64]")


def _passes_text(parent: ast.AST, field: str, old: ast.expr) -> bool:
    """Whether it is handed on, as an argument or a value, and is named as text usually is."""
    match old:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            pass
        case ast.Subscript(slice=ast.Constant(value=str(name))):
            pass
        case _:
            return False
    is_handed_on = field in ("args", "values") or isinstance(parent, ast.keyword)
    return is_handed_on and name.lower().endswith(TEXT_WORDS)


def _has_effect(statement: ast.stmt) -> bool:
    """Not a docstring, a `print`, or the plain binding of a name, without which code can't run."""
    match statement:
        case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"))):
            return False
        case ast.Assign(targets=targets):
            return all(isinstance(target, ast.Subscript | ast.Attribute) for target in targets)
    return isinstance(statement, SIMPLE)


def _joins_text(node: ast.AST) -> bool:
    texts = (n for n in ast.iter_child_nodes(node) if isinstance(n, ast.Constant | ast.JoinedStr))
    is_sum = isinstance(node, ast.BinOp | ast.AugAssign)
    return is_sum and any(isinstance(getattr(n, "value", ""), str) for n in texts)


def _parse(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body


def _brief(node: ast.AST, longest: int = 1000) -> str:
    text = ast.unparse(node).strip().partition("\n")[0].replace("__import__('itertools').", "")
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _narrow(parent: ast.AST, old: ast.AST, new: ast.AST) -> str:
    before, after = (_brief(node, 60) or type(node).__name__ for node in (old, new))
    return f"{before} => {after} in {_brief(parent, 40)}"
