"""Filter policies: the shared pattern language, with SNS's limits and its reading of attributes."""

import json
import math
from contextlib import suppress
from typing import Any

from localstack.aws.api.sns import InvalidParameterException
from localstack.services.sns.filter import FilterPolicyValidator, SubscriptionFilter
from localstack.utils.patch import patch

from labengine.cloud.services import patterns
from labengine.cloud.services.operators import IGNORE_CASE

EMPTY = (None, "")
MOST_KEYS, MOST_COMBINATIONS, MOST_STARS, MOST_POINTS = 5, 150, 3, 100


@patch(FilterPolicyValidator.validate_filter_policy, pass_target=False)
def check_policy(self: Any, policy: Any) -> None:
    try:
        pattern = patterns.parse(json.dumps(policy))
        _check_limits(pattern)
    except ValueError as error:
        raise InvalidParameterException(f"{self.error_prefix}FilterPolicy: {error}") from None
    if self.scope == "MessageAttributes" and any(field.depth > 1 for field in pattern.fields):
        raise InvalidParameterException(
            f"{self.error_prefix}Filter policy scope MessageAttributes "
            "does not support nested filter policy"
        )


def _check_limits(pattern: patterns.Pattern) -> None:
    if len({field.path for field in pattern.fields}) > MOST_KEYS:
        raise ValueError(f"Filter policy can not have more than {MOST_KEYS} keys")
    combinations = sum(
        math.prod(len(field.entries) * field.depth for field in branch)
        for branch in pattern.branches
    )
    points = sum(sum(map(_points, f.entries)) * len(f.entries) for f in _with_stars(pattern))
    if combinations > MOST_COMBINATIONS or points > MOST_POINTS:
        raise ValueError("Filter policy is too complex")
    for entry in (e for field in pattern.fields for e in field.entries if isinstance(e, dict)):
        [(name, operand)] = entry.items()
        if isinstance(operand, dict) and IGNORE_CASE in operand:  # only EventBridge nests it
            raise ValueError(f"Unsupported {name} pattern: {IGNORE_CASE}")
        if any(count > MOST_STARS for count in patterns.stars(entry)):
            raise ValueError(f"A pattern can not have more than {MOST_STARS} wildcards")


def _with_stars(pattern: patterns.Pattern) -> list[patterns.Field]:
    return [f for f in pattern.fields if any(any(patterns.stars(e)) for e in f.entries)]


def _points(entry: Any) -> int:
    negated = isinstance(entry, dict) and "anything-but" in entry
    return negated + sum(3 * count if count > 1 else count for count in patterns.stars(entry))


@patch(SubscriptionFilter.check_filter_policy_on_message_body, pass_target=False)
def body_matches(self: Any, filter_policy: dict[str, Any], message_body: str) -> bool:
    try:
        body = json.loads(message_body)
    except (ValueError, RecursionError):
        return False
    return isinstance(body, dict) and _matches(filter_policy, patterns.leaves_of(body))


@patch(SubscriptionFilter.check_filter_policy_on_message_attributes, pass_target=False)
def attributes_match(
    self: Any, filter_policy: dict[str, Any], message_attributes: dict[str, Any]
) -> bool:
    """With no attributes at all, nothing matches: not even `"exists": false`."""
    leaves = {
        name: _values(attribute["DataType"], attribute["StringValue"])
        for name, attribute in message_attributes.items()
        if not attribute["DataType"].startswith("Binary")
    }
    return bool(leaves) and _matches(filter_policy, leaves)


def _values(data_type: str, text: str) -> list[Any]:
    """SNS reads a value as JSON, so a String with a bare quote or backslash matches nothing."""
    with suppress(ValueError, RecursionError):
        if data_type.endswith(".Array"):
            return patterns.leaves_of({"": json.loads(text)}).get("", [])
        return [float(text) if data_type.startswith("Number") else json.loads(f'"{text}"')]
    return []


def _matches(policy: dict[str, Any], leaves: patterns.Leaves) -> bool:
    return patterns.parse(json.dumps(policy)).matches(leaves, EMPTY)
