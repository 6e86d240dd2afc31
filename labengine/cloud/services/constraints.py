"""Enforce the lengths, ranges, patterns and choices that an API's model states.

boto3 checks only minimums, and LocalStack only some of the rest. The models of SQS and SNS state
their limits in prose, so each of those has a limits.py instead.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from localstack.aws.api import CommonServiceException

from labengine.cloud.calls import Call, Proceed

CODES = dict.fromkeys(("events", "firehose", "lambda", "stepfunctions"), "ValidationException")
CODES["cloudwatch"] = "ValidationError"
GROWING = {"Runtime"}
"""Choices to which AWS adds more often than the models here are renewed."""


def enforce(call: Call, proceed: Proceed) -> Any:
    shape = call.context.operation.input_shape
    if shape and not call.context.is_internal_call:
        for place, rule in _breaches(shape, call.params, ""):
            message = (
                f"1 validation error detected: Value at '{place.lstrip('.')}' "
                f"failed to satisfy constraint: Member must {rule}"
            )
            raise CommonServiceException(CODES[call.service], message, 400, sender_fault=True)
    return proceed()


def _breaches(shape: Any, value: Any, place: str) -> Iterator[tuple[str, str]]:
    if not isinstance(value, str | int | float | list | dict):
        return
    stated = shape.metadata
    if shape.type_name != "structure":
        what, size = ("value", value) if isinstance(value, int | float) else ("length", len(value))
        if size < stated.get("min", size):
            yield place, f"have {what} greater than or equal to {stated['min']}"
        if size > stated.get("max", size):
            yield place, f"have {what} less than or equal to {stated['max']}"
    match shape.type_name, value:
        case "string", str():
            if "enum" in stated and value not in stated["enum"] and shape.name not in GROWING:
                yield place, f"satisfy enum value set: [{', '.join(stated['enum'])}]"
            if "pattern" in stated and not _expression(stated["pattern"]).fullmatch(value):
                yield place, f"satisfy regular expression pattern: {stated['pattern']}"
        case "structure", dict():
            for name, member in shape.members.items():
                yield from _breaches(member, value.get(name), f"{place}.{name}")
        case "list", list():
            for number, item in enumerate(value, 1):
                yield from _breaches(shape.member, item, f"{place}.{number}")
        case "map", dict():
            for key, item in value.items():
                yield from _breaches(shape.key, key, place)
                yield from _breaches(shape.value, item, f"{place}.{key}")


@cache
def _expression(pattern: str) -> re.Pattern[str]:
    """The patterns are Java's. One that names a Unicode class, which `re` lacks, admits all."""
    return re.compile(".*" if r"\p{" in pattern else pattern, re.DOTALL)
