"""Refuse a redrive policy that AWS refuses, and pause one whose dead-letter queue is gone."""

import json
from typing import Any

from localstack.aws.api.sqs import QueueDoesNotExist
from localstack.services.sqs.models import SqsQueue

from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services.sqs import queue_at
from labengine.cloud.services.sqs.limits import refuse


def dead_letter_queue(arn: str) -> Any:
    try:
        return queue_at(arn)
    except QueueDoesNotExist:
        return None


@intercept("sqs", "CreateQueue", "SetQueueAttributes")
def check_policy(call: Call, proceed: Proceed) -> Any:
    text = call.params.get("Attributes", {}).get("RedrivePolicy")
    if text and (reason := _objection(text, call)):
        raise refuse("RedrivePolicy", text, reason)
    return proceed()


def _objection(text: str, call: Call) -> str | None:
    try:
        policy = json.loads(text)
    except ValueError:
        policy = None
    if not isinstance(policy, dict):
        return "Redrive policy is not a valid JSON map."
    for name in ("deadLetterTargetArn", "maxReceiveCount"):
        if name not in policy:
            return f"Redrive policy does not contain mandatory attribute: {name}."
    arn, count = str(policy["deadLetterTargetArn"]), str(policy["maxReceiveCount"])
    if not (count.isdecimal() and 1 <= int(count) <= 1000):
        return f"Invalid value for maxReceiveCount: {count}, valid values are from 1 to 1000."
    if not arn.startswith("arn:aws:sqs:") or arn.count(":") != 5:
        return "Invalid value for deadLetterTargetArn."
    if arn.split(":")[3:5] != [call.context.region, call.account.id]:
        return "Dead-letter target must be in the same account and region as the source."
    if dead_letter_queue(arn) is None:
        return "Dead letter target does not exist."
    if arn.endswith(".fifo") != (call.arn or call.params["QueueName"]).endswith(".fifo"):
        return "Dead-letter queue must be same type of queue as the source."
    return None


def max_receive_count(queue: Any) -> int | None:
    policy = queue.redrive_policy
    if policy and dead_letter_queue(policy["deadLetterTargetArn"]):
        return int(policy["maxReceiveCount"])
    return None


SqsQueue.max_receive_count = property(max_receive_count)
