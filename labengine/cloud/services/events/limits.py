"""EventBridge's limits on a request and on a rule. LocalStack has an older one for each event."""

import json
from contextlib import suppress
from typing import Any

from localstack.aws.api.events import LimitExceededException
from localstack.services.events import provider
from localstack.services.events.models import ValidationException
from localstack.services.events.rule import RuleService
from localstack.utils.patch import patch

from labengine.cloud.calls import Call, Proceed, intercept

MOST_BYTES, MOST_TARGETS = 1_048_576, 5
TIME_BYTES = 14


@intercept("events", "PutEvents")
def check_size(call: Call, proceed: Proceed) -> Any:
    if sum(map(_size, call.params["Entries"])) >= MOST_BYTES:
        raise ValidationException("Total size of the entries in the request is over the limit.")
    return proceed()


def _size(entry: dict[str, Any]) -> int:
    texts = [entry.get(name, "") for name in ("Source", "DetailType", "Detail")]
    text = "".join([*texts, *entry.get("Resources", [])])
    return len(text.encode()) + (TIME_BYTES if "Time" in entry else 0)


@patch(provider.validate_event)
def ignore_size(original: Any, entry: dict[str, Any]) -> Any:
    """Of a Detail, LocalStack is left to judge only whether it is an object."""
    if not entry.get("Detail"):
        return original(entry)
    is_object = False
    with suppress(ValueError):
        is_object = isinstance(json.loads(entry["Detail"]), dict)
    return original(entry | {"Detail": "{}" if is_object else "[]"})


@patch(RuleService.add_targets)
def check_targets(original: Any, self: Any, targets: list[dict[str, Any]]) -> Any:
    if len({*self.rule.targets, *(target["Id"] for target in targets)}) > MOST_TARGETS:
        raise LimitExceededException(f"A rule can have at most {MOST_TARGETS} targets.")
    return original(self, targets)
