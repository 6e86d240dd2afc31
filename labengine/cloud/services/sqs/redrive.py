"""Run a redrive on the lab's clock, and make each moved message a new one.

LocalStack keeps the id, the receive count and the deduplication id, so a FIFO queue drops the
message as a resend. The first second's messages move before StartMessageMoveTask returns.
"""

import itertools
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from localstack.aws.api import ServiceException
from localstack.services.sqs.provider import MessageMoveTaskManager
from localstack.services.sqs.utils import generate_message_id
from localstack.utils.patch import patch

from labengine.cloud import accounts, calls
from labengine.cloud.services.sqs import queue_at
from labengine.cloud.services.sqs.limits import refuse
from labengine.cloud.services.sqs.timers import sweep, timestamp

FASTEST = 500
KEPT_ATTRIBUTES = ("SenderId", "AWSTraceHeader")
_started = itertools.count()


@calls.intercept("sqs", "StartMessageMoveTask")
def check_task(call: calls.Call, proceed: calls.Proceed) -> Any:
    for name in call.params.keys() & {"SourceArn", "DestinationArn"}:
        if (arn := call.params[name]) and not (arn.startswith("arn:") and arn.count(":") == 5):
            raise refuse(name, arn, "It must be an ARN, which is a queue's QueueArn attribute.")
    rate = call.params.get("MaxNumberOfMessagesPerSecond", FASTEST)
    if not 1 <= rate <= FASTEST:
        raise refuse("MaxNumberOfMessagesPerSecond", rate, f"Must be between 1 and {FASTEST}.")
    return proceed()


@patch(MessageMoveTaskManager.submit, pass_target=False)
def start(manager: Any, task: Any) -> None:
    source = queue_at(task.source_arn)
    sweep(source)
    task.mark_started()
    # Tasks are listed by this time, which a stopped clock would make the same for all.
    tie_break = timedelta(microseconds=next(_started) % 1000)
    task.started_timestamp = datetime.fromtimestamp(accounts.now(), UTC) + tie_break
    task.approximate_number_of_messages_to_move = source.approximate_number_of_messages
    task.approximate_number_of_messages_moved = 0
    token = calls.CURRENT.set(None)  # SQS does the moving, not the caller
    try:
        _work_for_a_second(task, accounts.BY_ID[source.account_id])
    finally:
        calls.CURRENT.reset(token)


def _work_for_a_second(task: Any, account: accounts.AccountState) -> None:
    if task.cancel_event.is_set():
        task.status = "CANCELLED"
        return
    try:
        for _ in range(task.max_number_of_messages_per_second or FASTEST):
            if task.status == "RUNNING":
                _move_one(task)
    except ServiceException as error:
        task.status, task.failure_reason = "FAILED", error.code
    if task.status in ("RUNNING", "CANCELLING"):
        account.at(account.clock.now() + 1, partial(_work_for_a_second, task, account))


def _move_one(task: Any) -> None:
    source = queue_at(task.source_arn)
    taken = source.receive(num_messages=1, visibility_timeout=1)
    if not taken.successful:
        task.status = "COMPLETED"
        return
    [item], [handle] = taken.successful, taken.receipt_handles
    destination = task.destination_arn or item.dead_letter_queue_source_arn
    if not destination:
        task.status, task.failure_reason = "FAILED", "CouldNotDetermineMessageSource"
        return
    attributes = {k: v for k, v in item.message["Attributes"].items() if k in KEPT_ATTRIBUTES}
    attributes["SentTimestamp"] = str(timestamp(millis=True))
    queue_at(destination).put(
        message=item.message | {"MessageId": generate_message_id(), "Attributes": attributes},
        message_group_id=item.message_group_id,
        message_deduplication_id=item.message_deduplication_id,
    )
    source.remove(handle)
    task.approximate_number_of_messages_moved += 1
    if task.approximate_number_of_messages_moved >= task.approximate_number_of_messages_to_move:
        task.status = "COMPLETED"
