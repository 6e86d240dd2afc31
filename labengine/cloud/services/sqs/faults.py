"""What a standard queue is allowed to do and LocalStack never does, on a script."""

import copy
import heapq
from typing import Any

from localstack.aws.api import CommonServiceException
from localstack.services.sqs.models import SqsQueue, StandardQueue
from localstack.services.sqs.provider import SqsProvider
from localstack.utils.patch import patch

from labengine.cloud import calls, faults
from labengine.cloud.services.sqs import note

faults.KINDS |= {"duplicate", "reorder", "failed-entry", "stale-delete"}


def strikes(kind: str, text: str) -> bool:
    call = calls.CURRENT.get()
    return bool(call and call.account.faults and call.fault(kind, text))


def fail_entry(text: str) -> None:
    call = calls.CURRENT.get()
    if call and call.operation.endswith("Batch") and strikes("failed-entry", text):
        raise CommonServiceException("InternalError", "The lab scripted this failure.", 500)


@patch(SqsProvider._put_message)
def send(original: Any, self: Any, queue: Any, context: Any, *args: Any, **kwargs: Any) -> Any:
    body = args[0] if args else kwargs["message_body"]
    fail_entry(body)
    with queue.mutex:
        item = original(self, queue, context, *args, **kwargs)
        if isinstance(queue, StandardQueue) and not item.is_delayed:
            _let_overtake(queue, item)
            if strikes("duplicate", body):
                twin = copy.deepcopy(item)
                twin.copy, twin.serial = 1, item.serial + 0.5
                queue._put_message(twin)
                note("duplicated", queue, twin, "SQS")
            if strikes("reorder", body):
                queue.stragglers = [item]
    return item


def _let_overtake(queue: Any, newest: Any) -> None:
    """A reordered message falls behind the next one that is sent."""
    if queue.stragglers:
        for straggler in queue.stragglers:
            straggler.priority, straggler.serial = newest.priority, newest.serial + 0.75
        queue.stragglers = []
        heapq.heapify(queue.visible.queue)


@patch(SqsQueue.remove)
def remove(original: Any, queue: Any, handle: str) -> None:
    item = queue.receipts.get(handle)
    if item:
        fail_entry(item.message["Body"])
        stale = isinstance(queue, StandardQueue) and handle != item.newest_handle
        if stale and strikes("stale-delete", item.message["Body"]):
            note("delete ignored", queue, item)
            return
    original(queue, handle)


StandardQueue.stragglers = []
