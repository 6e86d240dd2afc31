"""The pattern language that SNS's filters, EventBridge's rules and Lambda's mappings share.

LocalStack has two readings of it. One fails on a value of an unexpected type, and both confuse
types. Each service adds its own limits to this one.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from labengine.cloud.services.operators import OPERATORS, only_item, test_for, wildcard_pieces

type Leaves = dict[str, list[Any]]
"""A document's plain values by dotted path. An array gives its path several."""

MOST_BRANCHES = 1000


class Field:
    """A path and its list of entries, any one of which may match any one of its values."""

    def __init__(self, keys: tuple[str, ...], entries: list[Any]) -> None:
        if not entries:
            raise ValueError("Empty arrays are not allowed")
        self.path, self.depth, self.entries = ".".join(keys), len(keys), entries
        self.exists: set[bool] = set()
        self.tests = []
        for entry in entries:
            if not (isinstance(entry, dict) and only_item(entry)[0] == "exists"):
                self.tests.append(test_for(entry))
            elif isinstance(entry["exists"], bool):
                self.exists.add(entry["exists"])
            else:
                raise ValueError("exists match pattern must be either true or false.")

    def matches(self, leaves: Leaves, empty: tuple[Any, ...]) -> bool:
        if self.path not in leaves:
            return False in self.exists
        return any(
            (True in self.exists and value not in empty) or any(test(value) for test in self.tests)
            for value in leaves[self.path]
        )


class Pattern:
    """Branches, of which one must match. A branch is fields, of which all must."""

    def __init__(self, document: Any) -> None:
        if not isinstance(document, dict):
            raise ValueError("Filter is not an object")
        self.branches = _branches(document, ())
        self.fields = list(dict.fromkeys(field for branch in self.branches for field in branch))

    def matches(self, leaves: Leaves, empty: tuple[Any, ...] = ()) -> bool:
        """`empty` lists the values that do not count as existing."""
        return any(all(f.matches(leaves, empty) for f in branch) for branch in self.branches)


@lru_cache(maxsize=256)
def parse(text: str) -> Pattern:
    """Raises ValueError with AWS's reason."""
    try:
        return Pattern(json.loads(text))
    except json.JSONDecodeError:
        raise ValueError("Filter is not valid JSON") from None


def _branches(document: dict[str, Any], keys: tuple[str, ...]) -> list[list[Field]]:
    if not document:
        raise ValueError("Empty objects are not allowed")
    branches: list[list[Field]] = [[]]
    for key, value in document.items():
        if key == "$or" and _is_choice(value):
            choices = [branch for choice in value for branch in _branches(choice, keys)]
        elif isinstance(value, dict):
            choices = _branches(value, (*keys, key))
        elif isinstance(value, list):
            choices = [[Field((*keys, key), value)]]
        else:
            raise ValueError(f'"{key}" must be an object or an array')
        if len(branches) * len(choices) > MOST_BRANCHES:
            raise ValueError(f"$or gives more than {MOST_BRANCHES} combinations")
        branches = [branch + choice for branch in branches for choice in choices]
    return branches


def _is_choice(value: Any) -> bool:
    """Otherwise `$or` is the name of a field."""
    reserved = {*OPERATORS, "exists"}
    return (
        isinstance(value, list)
        and len(value) > 1
        and all(isinstance(choice, dict) and not reserved & set(choice) for choice in value)
    )


def stars(entry: Any) -> Iterator[int]:
    """How many stars each wildcard in one of a field's entries has."""
    if isinstance(entry, dict):
        yield from stars(entry.get("anything-but"))
        texts = entry.get("wildcard", [])
        for text in [texts] if isinstance(texts, str) else texts:
            yield len(wildcard_pieces(text)) - 1


def leaves_of(document: dict[str, Any]) -> Leaves:
    leaves = defaultdict(list)
    unread = list(document.items())
    while unread:
        path, value = unread.pop()
        if isinstance(value, dict):
            unread += [(f"{path}.{key}", inner) for key, inner in value.items()]
        elif isinstance(value, list):
            unread += [(path, inner) for inner in value]
        else:
            leaves[path].append(value)
    return dict(leaves)
