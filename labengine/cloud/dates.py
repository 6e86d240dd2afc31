"""A `datetime` that tells the current account's time, to put in a LocalStack module."""

from datetime import UTC, datetime, tzinfo
from typing import Any

from localstack.utils.time import timestamp

from labengine.cloud import accounts


class AnyDatetime(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, datetime)


class LabDatetime(datetime, metaclass=AnyDatetime):
    @classmethod
    def now(cls, tz: tzinfo | None = None) -> Any:
        return datetime.fromtimestamp(accounts.now(), tz)

    @classmethod
    def utcnow(cls) -> Any:
        return cls.now(UTC).replace(tzinfo=None)


def lab_timestamp(time: Any = None, **options: str) -> str:
    return timestamp(time or LabDatetime.utcnow(), **options)
