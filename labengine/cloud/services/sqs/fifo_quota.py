"""Throttle a FIFO queue past 300 calls of one kind in a lab second. LocalStack never does."""

from collections import Counter
from typing import Any

from localstack.aws.api import CommonServiceException
from localstack.services.sqs.models import FifoQueue

from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.clock import TOLERANCE
from labengine.cloud.services.sqs import queue_at

CALLS_A_SECOND = 300
LIMITED = ("SendMessage", "SendMessageBatch", "DeleteMessage", "DeleteMessageBatch")


@intercept("sqs", "ReceiveMessage", *LIMITED)
def throttle(call: Call, proceed: Proceed) -> Any:
    is_own_call = not (call.continued or call.context.is_internal_call)
    if is_own_call and call.arn.endswith(".fifo"):
        _count(call, queue_at(call.arn))
    return proceed()


def _count(call: Call, queue: Any) -> None:
    action, clock = call.operation.removesuffix("Batch"), call.account.clock
    keys = {(action, "")}
    if queue.attributes["FifoThroughputLimit"] == "perMessageGroupId":
        entries = call.params.get("Entries", [call.params])
        keys = {(action, entry["MessageGroupId"]) for entry in entries if "MessageGroupId" in entry}
    with queue.mutex:
        second = int(clock.now() + TOLERANCE)
        if second != queue.counted_second:
            queue.counted_second, queue.counted_calls = second, Counter()
        if any(queue.counted_calls[key] >= CALLS_A_SECOND for key in keys):
            advice = ". The lab's clock is stopped: skip a second" * (clock.mode == "stopped")
            raise CommonServiceException("ThrottlingException", f"Rate exceeded{advice}", 400, True)
        queue.counted_calls.update(keys)


FifoQueue.counted_second = None
