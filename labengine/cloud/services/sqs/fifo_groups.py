"""Keep a FIFO group to one consumer: it is offered once, and only with nothing of it in flight.

LocalStack reopens a group as soon as any one of its messages is released, lists a group twice
after an expiry, and accepts an old receipt handle once the message has been received again.
"""

from collections import OrderedDict
from typing import Any

from localstack.services.sqs.exceptions import InvalidParameterValueException
from localstack.services.sqs.models import FifoQueue
from localstack.services.sqs.queue import InterruptibleQueue
from localstack.utils.patch import patch


class Turns(InterruptibleQueue):
    """The groups that can be received from, each at most once, longest waiting first."""

    def _init(self, maxsize: int) -> None:
        self.queue: OrderedDict[Any, None] = OrderedDict()

    def _put(self, group: Any) -> None:
        self.queue[group] = None

    def _get(self) -> Any:
        return self.queue.popitem(last=False)[0]


@patch(FifoQueue.__init__)
def take_turns(original: Any, queue: Any, *args: Any, **kwargs: Any) -> None:
    original(queue, *args, **kwargs)
    queue.message_group_queue = Turns()


@patch(FifoQueue._put_message, pass_target=False)
def offer(queue: Any, item: Any) -> None:
    with queue.mutex:
        group = queue.get_message_group(item.message_group_id)
        group.push(item)
        if group not in queue.inflight_groups:
            queue.message_group_queue.put_nowait(group)
        elif item.receive_count:
            queue.update_message_group_visibility(group)


@patch(FifoQueue._pre_delete_checks, pass_target=False)
def refuse_expired_handle(queue: Any, item: Any, handle: str) -> None:
    if item.is_visible or handle != item.newest_handle:
        raise InvalidParameterValueException(
            f"Value {handle} for parameter ReceiptHandle is invalid. "
            "Reason: The receipt handle has expired."
        )
