"""Stamp an envelope with the time on the account's clock."""

from datetime import UTC, datetime

from localstack.services.sns import publisher

from labengine.cloud import accounts


def stamp(moment: float) -> str:
    text = datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")


publisher.timestamp_millis = lambda: stamp(accounts.now())
