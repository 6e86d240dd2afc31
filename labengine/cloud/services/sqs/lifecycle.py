"""Trace each step in a message's life, and tell the queue's timers about it."""

from typing import Any

from localstack.services.sqs.models import FifoQueue, SqsQueue, StandardQueue
from localstack.utils.patch import patch

from labengine.cloud import accounts, calls
from labengine.cloud.control import route
from labengine.cloud.services.sqs import held, note, queue_at, queues_of
from labengine.cloud.services.sqs.timers import expect, expiry
from labengine.cloud.trace import BODY_LENGTH


def put(original: Any, queue: Any, message: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
    call, fresh_id = calls.CURRENT.get(), message["MessageId"]
    with queue.mutex:
        item = original(queue, message, *args, **kwargs)
        if item.message_id != fresh_id:
            note("deduplicated", queue, item)
            return item
        detail: dict[str, Any] = {"body": message["Body"][:BODY_LENGTH]}
        if item.message_group_id:
            detail["group"] = item.message_group_id
        if item.is_delayed:
            detail["delay"] = item.delay_seconds
            expect(queue, item.created + item.delay_seconds)
        expect(queue, expiry(queue, item))
        moved = call is None or call.operation == "ReceiveMessage"
        note("sent", queue, item, "SQS" if moved else None, **detail)
    return item


def receive(original: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
    with queue.mutex:
        result = original(queue, *args, **kwargs)
        for item in result.dead_letter_messages:
            note("dead-lettered", queue, item, "SQS", count=item.receive_count - 1)
        for item, handle in zip(result.successful, result.receipt_handles, strict=True):
            item.newest_handle = handle
            timeout = item.visibility_timeout
            note("received", queue, item, count=item.receive_count, timeout=timeout)
            if timeout == 0:
                note("visible", queue, item, "SQS")
            expect(queue, item.visibility_deadline)
    return result


def removed(original: Any, queue: Any, item: Any) -> None:
    original(queue, item)
    note("deleted", queue, item)


for kind in (StandardQueue, FifoQueue):
    patch(kind.put)(put)
    patch(kind.receive)(receive)
    patch(kind._on_remove_message)(removed)


@patch(SqsQueue.update_visibility_timeout)
def change_visibility(original: Any, queue: Any, handle: str, timeout: int) -> None:
    with queue.mutex:
        item = queue.receipts.get(handle)
        hidden = item in queue.inflight
        original(queue, handle, timeout)
        if hidden:
            note("extended" if timeout else "released", queue, item, timeout=timeout)
            expect(queue, item.visibility_deadline)


@calls.intercept("sqs", "PurgeQueue", "DeleteQueue")
def purge(call: calls.Call, proceed: calls.Proceed) -> Any:
    queue = queue_at(call.arn)
    with queue.mutex:
        items = held(queue)
    reply = proceed()
    for _, item in items:
        note("purged", queue, item)
    return reply


@route
def peek(account: accounts.AccountState, queue_name: str) -> list[dict[str, Any]]:
    """What a queue holds, without receiving anything. AWS has no such call."""
    account.advance(account.clock.now())
    for queue in queues_of(account):
        if queue.name == queue_name:
            with queue.mutex:
                return [_describe(account, state, item) for state, item in held(queue)]
    raise ValueError(f"There is no queue named {queue_name!r}.")


def _describe(account: accounts.AccountState, state: str, item: Any) -> dict[str, Any]:
    hidden_until = {
        "in flight": item.visibility_deadline,
        "delayed": item.created + (item.delay_seconds or 0),
    }.get(state)
    return {
        "id": item.message_id,
        "body": item.message["Body"],
        "label": item.label,
        "state": state,
        "receives": item.receive_count,
        "group": item.message_group_id,
        "hidden_for": max(0, round(hidden_until - account.clock.now(), 3)) if hidden_until else 0,
    }
