"""What a queue's mapping hands to a function, and which messages the reply lets it delete."""

import json
from contextlib import suppress
from typing import Any

from localstack.services.lambda_.event_source_mapping.pollers.poller import (
    parse_batch_item_failures,
)
from localstack.services.lambda_.event_source_mapping.pollers.sqs_poller import (
    transform_into_events,
)
from localstack.utils.event_matcher import matches_event

type Record = dict[str, Any]


def records(messages: list[dict[str, Any]], settings: dict[str, Any]) -> list[Record]:
    """Those that pass the mapping's filters. LocalStack's poller would rewrite a JSON body."""
    arn = settings["EventSourceArn"]
    source = {"eventSource": "aws:sqs", "eventSourceARN": arn, "awsRegion": arn.split(":")[3]}
    patterns = [f["Pattern"] for f in settings.get("FilterCriteria", {}).get("Filters", [])]
    return [
        record | source
        for record in transform_into_events(messages)
        if not patterns or any(matches_event(pattern, _parsed(record)) for pattern in patterns)
    ]


def _parsed(record: Record) -> Record:
    with suppress(ValueError):
        return record | {"body": json.loads(record["body"])}
    return record


def failures(reply: dict[str, Any], ids: set[str], settings: dict[str, Any]) -> set[str]:
    """A report counts only if the mapping asks for one, and a faulty report fails everything."""
    if "FunctionError" in reply:
        return ids
    if "ReportBatchItemFailures" not in settings.get("FunctionResponseTypes", []):
        return set()
    try:
        return set(parse_batch_item_failures(json.load(reply["Payload"]), ids))
    except (AttributeError, KeyError, TypeError, ValueError):
        return ids
