"""Repeat a FIFO receive whose reply was lost, given the same ReceiveRequestAttemptId."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from localstack.services.sqs.provider import check_fifo_id

from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services.sqs import queue_at

WINDOW = 300


@dataclass
class Attempt:
    made: float
    reply: dict[str, Any]
    deadlines: dict[str, float]
    """By receipt handle. A message whose deadline has changed since can't be offered again."""


@intercept("sqs", "ReceiveMessage")
def repeat(call: Call, proceed: Proceed) -> Any:
    name = call.params.get("ReceiveRequestAttemptId")
    if name is None or not call.arn.endswith(".fifo"):
        return proceed()
    check_fifo_id(name, "ReceiveRequestAttemptId")
    queue, clock = queue_at(call.arn), call.account.clock
    with queue.mutex:
        attempts = vars(queue).setdefault("attempts", OrderedDict())
        while attempts and clock.reached(next(iter(attempts.values())).made + WINDOW):
            attempts.popitem(last=False)
        attempt = attempts.get(name)
        if attempt and attempt.deadlines and attempt.deadlines == _deadlines(queue, attempt.reply):
            timeout = call.params.get("VisibilityTimeout", queue.visibility_timeout)
            for handle in attempt.deadlines:
                queue.update_visibility_timeout(handle, timeout)
            attempt.deadlines = _deadlines(queue, attempt.reply)
            return attempt.reply
    reply = proceed()
    with queue.mutex:
        attempts.pop(name, None)
        attempts[name] = Attempt(clock.now(), reply, _deadlines(queue, reply))
    return reply


def _deadlines(queue: Any, reply: dict[str, Any]) -> dict[str, float]:
    """Of those of the reply's messages that its handles still hold."""
    handles = [message["ReceiptHandle"] for message in reply.get("Messages") or []]
    return {
        handle: item.visibility_deadline
        for handle in handles
        if (item := queue.receipts.get(handle)) in queue.inflight and item.newest_handle == handle
    }
