"""Match events with the shared pattern language, and refuse a faulty pattern when it is set.

LocalStack stores any pattern, and then fails every PutEvents on that bus.
"""

import json
from typing import Any

from localstack.aws.api.events import InvalidEventPatternException
from localstack.services.events import provider

from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services import patterns

MOST_STARS = 5
"""Stands in for AWS's measure of complexity, which is not published."""


@intercept("events", "PutRule", "TestEventPattern", "CreateArchive", "UpdateArchive")
def check_pattern(call: Call, proceed: Proceed) -> Any:
    if text := call.params.get("EventPattern"):
        try:
            entries = [entry for field in patterns.parse(text).fields for entry in field.entries]
            if any(count > MOST_STARS for entry in entries for count in patterns.stars(entry)):
                raise ValueError("Rule is too complex - try using fewer wildcard characters")
        except ValueError as error:
            reason = f"Event pattern is not valid. Reason: {error}"
            raise InvalidEventPatternException(reason) from None
    return proceed()


def matches(pattern: str | None, event: dict[str, Any] | str) -> bool:
    document = json.loads(event) if isinstance(event, str) else event
    return not pattern or patterns.parse(pattern).matches(patterns.leaves_of(document))


provider.matches_event = matches
