"""A FIFO message is offered unless an earlier one of its group is in flight.

LocalStack locks whole groups: it reopens one as soon as any of its messages is released, lists one
twice after an expiry, and accepts an old receipt handle once the message has been received again.
"""

from collections import OrderedDict
from typing import Any

from localstack.services.sqs import models
from localstack.services.sqs.exceptions import InvalidParameterValueException
from localstack.services.sqs.models import FifoQueue, MessageGroup
from localstack.services.sqs.queue import InterruptibleQueue
from localstack.utils.patch import patch


class BlockingGroup(MessageGroup):
    """To a receive, a group ends at its earliest message in flight."""

    def __init__(self, message_group_id: str) -> None:
        super().__init__(message_group_id)
        self.in_flight: list[Any] = []

    def empty(self) -> bool:
        return not self.messages or any(held < self.messages[0] for held in self.in_flight)

    def pop(self) -> Any:
        if self.empty():
            raise IndexError
        return super().pop()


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


def hold(queue: Any, item: Any) -> None:
    queue.inflight[item] = None
    queue.get_message_group(item.message_group_id).in_flight.append(item)


def offer(queue: Any, group: Any) -> None:
    """Call this whenever one of the group's messages arrives or stops being in flight."""
    with queue.mutex:
        group.in_flight = [item for item in group.in_flight if item in queue.inflight]
        if not group.empty():
            queue.message_group_queue.put_nowait(group)


@patch(FifoQueue._put_message, pass_target=False)
def put_in_group(queue: Any, item: Any) -> None:
    with queue.mutex:
        group = queue.get_message_group(item.message_group_id)
        group.push(item)
        offer(queue, group)


@patch(FifoQueue._pre_delete_checks, pass_target=False)
def refuse_expired_handle(queue: Any, item: Any, handle: str) -> None:
    if item.is_visible or handle != item.newest_handle:
        raise InvalidParameterValueException(
            f"Value {handle} for parameter ReceiptHandle is invalid. "
            "Reason: The receipt handle has expired."
        )


models.MessageGroup = BlockingGroup
FifoQueue.add_inflight_message = hold
FifoQueue.update_message_group_visibility = offer
