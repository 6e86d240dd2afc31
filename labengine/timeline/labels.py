"""The short name under which a message appears."""

import json
from functools import lru_cache
from urllib.parse import unquote_plus

LABEL_LENGTH = 40


@lru_cache(maxsize=4)  # a fan-out labels one body several times running
def label(body: str) -> str:
    """A short name for a message that is the same on every run: its text, or what it is about."""
    text = " ".join(_subject(body)[: LABEL_LENGTH * 4].split())
    return text if len(text) <= LABEL_LENGTH else text[: LABEL_LENGTH - 1] + "…"


def _subject(body: str) -> str:
    if not body.startswith("{") or len(body) > 16_384:
        return body
    try:
        match json.loads(body):
            case {"Type": "Notification", "Message": str(inner)}:
                return _subject(inner)
            case {"Records": [{"s3": {"object": {"key": str(key)}}}, *_]}:
                return unquote_plus(key)
            case {"AlarmName": str(name), "NewStateValue": str(state)}:
                return f"{state}: {name}"
            case {"Event": "s3:TestEvent"}:
                return "S3 test event"
            case {"detail-type": str(kind), "detail": detail}:
                return f"{kind} {_subject(json.dumps(detail))}" if detail else kind
            case dict(fields) if fields:
                name, value = next(iter(fields.items()))
                return f"{name} {value}"
    except (ValueError, RecursionError):
        pass
    return body
