"""Stamp all of a message's envelopes with one time, from the account's clock."""

from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from localstack.services.sns import publisher

from labengine.cloud import accounts

_timestamp: ContextVar[str] = ContextVar("timestamp")
_create_body = publisher.create_sns_message_body


def stamp(moment: float) -> str:
    text = datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")


def create_body(message_context: Any, *args: Any, **kwargs: Any) -> str:
    if not hasattr(message_context, "timestamp"):
        message_context.timestamp = stamp(accounts.now())
    token = _timestamp.set(message_context.timestamp)
    try:
        return _create_body(message_context, *args, **kwargs)
    finally:
        _timestamp.reset(token)


publisher.create_sns_message_body = create_body
publisher.timestamp_millis = lambda: _timestamp.get("") or stamp(accounts.now())
