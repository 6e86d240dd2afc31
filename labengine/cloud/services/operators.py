"""The operators of AWS's pattern language. Each entry in a pattern becomes a test of a value.

A value has a JSON type, and no operator converts one: "100" is not 100, and true is not 1.
"""

import ipaddress
import operator
import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

type Test = Callable[[Any], bool]

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
IGNORE_CASE = "equals-ignore-case"
TEXT_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "prefix": str.startswith,
    "suffix": str.endswith,
    IGNORE_CASE: operator.eq,
}


def test_for(entry: Any) -> Test:
    """Raises ValueError with AWS's reason. `exists` is not here: it tests a field, not a value."""
    if isinstance(entry, list):
        raise ValueError("Match value must be String, number, true, false, or null")
    if not isinstance(entry, dict):
        return lambda value: value == entry and is_number(value) == is_number(entry)
    name, operand = only_item(entry)
    if name not in OPERATORS:
        raise ValueError(f"Unrecognized match type {name}")
    return OPERATORS[name](name, operand)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def only_item(expression: dict[str, Any]) -> tuple[str, Any]:
    if not expression:
        raise ValueError("Match expression name not found")
    if len(expression) > 1:
        raise ValueError("Only one key allowed in match expression")
    return next(iter(expression.items()))


def wildcard_pieces(pattern: str) -> list[str]:
    """The text around each star. A backslash makes a star or a backslash plain."""
    pieces = [""]
    for token in re.finditer(r"\\.?|\*+|[^\\*]+", pattern, re.DOTALL):
        text = token[0]
        if text.startswith("**"):
            raise ValueError(f"Consecutive wildcard characters at pos {token.start() + 1}")
        if text.startswith("\\") and text[1:] not in ("*", "\\"):
            raise ValueError(f"Invalid escape character at pos {token.start() + 1}")
        if text == "*":
            pieces.append("")
        else:
            pieces[-1] += text.removeprefix("\\")
    return pieces


def _text(name: str, operand: Any) -> str:
    if not isinstance(operand, str):
        raise ValueError(f"{name} match pattern must be a string")
    return operand


def _compare_text(name: str, operand: Any) -> Test:
    compare = TEXT_COMPARISONS[name]
    if isinstance(operand, dict) and name != IGNORE_CASE:
        name, operand = only_item(operand)
        if name != IGNORE_CASE:
            raise ValueError(f"Unsupported prefix/suffix pattern: {name}")
    fold = str.lower if name == IGNORE_CASE else str
    text = fold(_text(name, operand))
    return lambda value: isinstance(value, str) and compare(fold(value), text)


def _wildcard(name: str, operand: Any) -> Test:
    first, *rest = map(re.escape, wildcard_pieces(_text(name, operand)))
    # The first place where a middle piece fits is always good enough, so none is tried twice.
    middle = "".join(f"(?>.*?{piece})" for piece in rest[:-1])
    expression = re.compile(first + middle + (f".*{rest[-1]}" if rest else ""), re.DOTALL)
    return lambda value: isinstance(value, str) and bool(expression.fullmatch(value))


def _cidr(name: str, operand: Any) -> Test:
    if _text("prefix", operand).count("/") != 1:
        raise ValueError("Malformed CIDR, one '/' required")
    address, mask = operand.split("/")
    if not mask.isdecimal():
        raise ValueError("Malformed CIDR, mask bits must be an integer")
    try:
        network = ipaddress.ip_network(operand, strict=False)
    except ValueError:
        raise ValueError(f"Nonstandard IP address: {address}") from None

    def contains(value: Any) -> bool:
        try:
            return isinstance(value, str) and ipaddress.ip_address(value) in network
        except ValueError:
            return False

    return contains


def _numeric(name: str, operand: Any) -> Test:
    if not isinstance(operand, list) or not operand:
        raise ValueError("Value of numeric must be an array.")
    signs, bounds = operand[::2], operand[1::2]
    for sign, bound in zip_longest(signs, bounds):
        if not isinstance(sign, str) or sign not in COMPARISONS:
            raise ValueError(f"Unrecognized numeric range operator: {sign}")
        if not is_number(bound):
            raise ValueError(f"Value of {'equals' if sign == '=' else sign} must be numeric")
    if len(signs) > 1:
        if len(signs) > 2 or signs[0] not in (">", ">="):
            raise ValueError("Too many elements in numeric expression")
        if signs[1] not in ("<", "<="):
            raise ValueError(f"Bad numeric range operator: {signs[1]}")
        if bounds[0] >= bounds[1]:
            raise ValueError("Bottom must be less than top")
    limits = [(COMPARISONS[sign], bound) for sign, bound in zip(signs, bounds, strict=True)]
    return lambda value: is_number(value) and all(holds(value, bound) for holds, bound in limits)


def _anything_but(name: str, operand: Any) -> Test:
    inner = None
    if isinstance(operand, dict):
        inner, operand = only_item(operand)
        if inner not in ("prefix", "suffix", "wildcard", IGNORE_CASE):
            raise ValueError(f"Unsupported anything-but pattern: {inner}")
    unwanted = operand if isinstance(operand, list) else [operand]
    if not unwanted or not (
        all(isinstance(entry, str) for entry in unwanted) or all(map(is_number, unwanted))
    ):
        raise ValueError(
            "Value of anything-but must be a string, a number, or an array of one of those types."
        )
    if inner in ("prefix", "suffix") and "" in unwanted:
        raise ValueError("Null prefix/suffix not allowed")
    tests = [test_for({inner: entry} if inner else entry) for entry in unwanted]
    return lambda value: not any(test(value) for test in tests)


OPERATORS: dict[str, Callable[[str, Any], Test]] = {
    **dict.fromkeys(TEXT_COMPARISONS, _compare_text),
    "wildcard": _wildcard,
    "cidr": _cidr,
    "numeric": _numeric,
    "anything-but": _anything_but,
}
