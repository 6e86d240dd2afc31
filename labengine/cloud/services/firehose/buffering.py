"""Firehose gathers records for an interval of lab time. LocalStack writes an object for each."""

import threading
from typing import Any

from localstack.services.firehose import provider
from localstack.utils.patch import patch

from labengine.cloud import accounts, work
from labengine.cloud.dates import lab_timestamp

_buffers: dict[str, dict[str, list[Any]]] = {}
_lock = threading.Lock()


@patch(provider.FirehoseProvider._put_records_to_s3_bucket)
def gather(original: Any, self: Any, stream: str, records: list[Any], destination: Any) -> None:
    account = accounts.CURRENT.get()
    assert account
    buffers = _buffers.setdefault(account.id, {})

    def flush() -> None:
        with _lock:
            gathered = buffers.pop(stream)
        original(self, stream, gathered, destination)

    with _lock:
        if stream not in buffers:
            interval = destination.get("BufferingHints", {}).get("IntervalInSeconds", 300)
            work.later(account, interval, flush)
        buffers.setdefault(stream, []).extend(records)


def forget(account: accounts.AccountState) -> None:
    _buffers.pop(account.id, None)


provider.timestamp = lab_timestamp
accounts.CLEANUPS.append(forget)
