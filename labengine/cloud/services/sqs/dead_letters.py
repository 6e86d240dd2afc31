"""Move a dead letter as AWS does. In a standard queue it keeps its age. In a FIFO queue its age
restarts, and its message id becomes its deduplication id, so that no move is taken for a resend."""

import heapq
from typing import Any

from localstack.services.sqs.models import FifoQueue, StandardQueue
from localstack.utils.patch import patch

from labengine.cloud.services.sqs import queue_at
from labengine.cloud.services.sqs.timers import expect, expiry, timestamp


def receive(original: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
    result = original(queue, *args, **kwargs)
    dead, result.dead_letter_messages = result.dead_letter_messages, []
    for item in dead:
        with queue.mutex:
            for handle in item.receipt_handles:
                queue.receipts.pop(handle, None)
        target = queue_at(queue.redrive_policy["deadLetterTargetArn"])
        item.message["Attributes"]["DeadLetterQueueSourceArn"] = queue.arn
        if isinstance(queue, FifoQueue):
            _move_afresh(item, target)
            queue.update_message_group_visibility(queue.get_message_group(item.message_group_id))
        else:
            _move_with_its_age(item, target)
    return result


def _move_afresh(item: Any, target: Any) -> None:
    item.message["Attributes"]["SentTimestamp"] = str(timestamp(millis=True))
    target.put(
        message=item.message,
        message_group_id=item.message_group_id,
        message_deduplication_id=item.message_id,
    )


def _move_with_its_age(item: Any, target: Any) -> None:
    with target.mutex:
        moved = target.put(message=item.message, message_group_id=item.message_group_id)
        moved.age_on_arrival = moved.created - item.created + item.age_on_arrival
        moved.priority = item.created - item.age_on_arrival
        moved.serial = item.serial
        heapq.heapify(target.visible.queue)
        expect(target, expiry(target, moved))


for kind in (StandardQueue, FifoQueue):
    patch(kind.receive)(receive)
