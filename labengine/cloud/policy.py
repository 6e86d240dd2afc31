"""Evaluate a resource's policy. Moto's evaluator knows no service principals or ARN tests."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

type Facts = Mapping[str, str]
"""What is known about a request, by lower-case condition key."""


def decide(policy: str | None, action: str, resource: str, facts: Facts) -> str | None:
    """ "Deny" if a statement denies the request, else "Allow" if one allows it, else None."""
    return _decide(policy, action, resource, tuple(facts.items())) if policy else None


@lru_cache(maxsize=256)
def _decide(policy: str, action: str, resource: str, known: tuple[Any, ...]) -> str | None:
    facts = dict(known)
    effects = {
        statement.get("Effect")
        for statement in statements(policy)
        if _applies(statement, action, resource, facts)
    }
    return next((effect for effect in ("Deny", "Allow") if effect in effects), None)


@lru_cache(maxsize=256)
def statements(policy: str) -> list[dict[str, Any]]:
    """Raises ValueError if the text does not have the shape of a policy."""
    document = json.loads(policy)
    found: list[Any] = (
        _many(document.get("Statement", [])) if isinstance(document, dict) else [None]
    )
    for statement in found:
        if not isinstance(statement, dict) or statement.get("Effect") not in ("Allow", "Deny"):
            raise ValueError("each statement needs an Effect of Allow or Deny")
        conditions = statement.get("Condition", {})
        if not isinstance(conditions, dict):
            raise ValueError("a Condition is an object")
        for operator, tests in conditions.items():
            if not (OPERATOR.fullmatch(operator) and isinstance(tests, dict)):
                raise ValueError(f"the lab knows no condition of the form {operator!r}")
    return found


def excess(policy: str, quotas: Mapping[str, int]) -> str:
    """Which quota the policy is over, if any. Those on a statement's parts apply to each."""
    found = statements(policy)
    sizes = [("bytes", len(policy.encode())), ("statements", len(found))]
    for statement in found:
        principal = statement.get("Principal")
        groups = principal.values() if isinstance(principal, dict) else []
        sizes += [
            ("conditions", sum(map(len, statement.get("Condition", {}).values()))),
            ("actions", len(actions(statement))),
            ("principals", sum(len(_many(names)) for names in groups)),
        ]
    for what, size in sizes:
        if size > quotas.get(what, size):
            return f"{what} number {size}, and at most {quotas[what]} are allowed"
    return ""


def actions(statement: dict[str, Any]) -> list[str]:
    return [str(name) for name in _many(statement.get("Action", statement.get("NotAction", [])))]


OPERATOR = re.compile(
    r"(?:(?P<each>ForAllValues):|ForAnyValue:)?(?P<type>String|Arn|Bool|Null|(?=(?:Not)?IpAddress))"
    r"(?P<negated>Not)?(?P<test>Equals|EqualsIgnoreCase|Like|IpAddress)?(?P<optional>IfExists)?"
)


def _many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _like(pattern: Any, text: str) -> bool:
    expression = re.sub(r"(\\\*)+", ".*", re.escape(str(pattern))).replace(r"\?", ".")
    return re.fullmatch(expression, text) is not None


def _applies(statement: dict[str, Any], action: str, resource: str, facts: Facts) -> bool:
    tests = {
        "Principal": lambda given: _names_caller(given, facts),
        "Action": lambda given: any(_like(str(a).lower(), action.lower()) for a in _many(given)),
        "Resource": lambda given: any(_like(arn, resource) for arn in _many(given)),
    }
    for element, test in tests.items():
        if element in statement:
            if not test(statement[element]):
                return False
        elif f"Not{element}" not in statement or test(statement[f"Not{element}"]):
            return False
    return all(
        _holds(operator, _many(wanted), facts.get(key.lower()))
        for operator, conditions in statement.get("Condition", {}).items()
        for key, wanted in conditions.items()
    )


def _names_caller(principal: Any, facts: Facts) -> bool:
    if not isinstance(principal, dict):
        return principal == "*"
    mine = {
        "AWS": ("*", facts.get("aws:principalaccount"), facts.get("aws:principalarn")),
        "Service": (facts.get("aws:principalservicename"),),
    }
    return any(n and n in mine.get(kind, ()) for kind in principal for n in _many(principal[kind]))


def _holds(operator: str, wanted: list[Any], actual: str | None) -> bool:
    parts = OPERATOR.fullmatch(operator)
    assert parts
    if parts["type"] == "Null":
        return str(actual is None).lower() in [str(value).lower() for value in wanted]
    if actual is None:
        return bool(parts["negated"] or parts["optional"] or parts["each"])
    if parts["type"] == "Arn" or parts["test"] == "Like":
        found = any(_like(value, actual) for value in wanted)
    elif parts["type"] == "Bool" or parts["test"] == "EqualsIgnoreCase":
        found = actual.lower() in [str(value).lower() for value in wanted]
    else:
        found = actual in map(str, wanted)
    return found != bool(parts["negated"])
