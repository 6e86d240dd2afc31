"""EventBridge's limits on a request and on a rule. LocalStack has an older one for each event."""

import json
from contextlib import suppress
from typing import Any

from localstack.aws.api.events import LimitExceededException
from localstack.services.events import provider
from localstack.services.events.models import ValidationException
from localstack.services.events.rule import RuleService
from localstack.utils.patch import patch

from labengine.cloud.calls import CURRENT, Call, Proceed, intercept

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
def check_entry(original: Any, entry: dict[str, Any]) -> Any:
    """Returns the entry's failure, if any. LocalStack is not shown how long a Detail is."""
    call = CURRENT.get()
    if entry.get("Source", "").startswith("aws.") and call and not call.context.is_internal_call:
        reason = "Not authorized for the source. Only AWS's own sources begin with aws."
        return {"ErrorCode": "NotAuthorizedForSourceException", "ErrorMessage": reason}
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
    for target in targets:
        try:
            json.loads(target.get("Input", "{}"))
        except ValueError as error:
            reason = f"JSON syntax error in input for target {target['Id']}: {error}"
            raise ValidationException(reason) from None
    return original(self, targets)
