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
    judges = {"RedrivePolicy": _objection, "RedriveAllowPolicy": _objection_to_allowing}
    for name, objection in judges.items():
        if text := call.params.get("Attributes", {}).get(name):
            try:
                policy = json.loads(text)
            except ValueError:
                policy = None
            is_map = isinstance(policy, dict)
            if reason := objection(policy, call) if is_map else "It is not a valid JSON map.":
                raise refuse(name, text, reason)
    return proceed()


def _objection_to_allowing(policy: dict[str, Any], call: Call) -> str | None:
    permission, sources = policy.get("redrivePermission"), policy.get("sourceQueueArns")
    if permission not in ("allowAll", "denyAll", "byQueue"):
        return "redrivePermission must be allowAll, denyAll or byQueue."
    if permission != "byQueue":
        return "Only the byQueue permission type takes sourceQueueArns." if sources else None
    if not (isinstance(sources, list) and 1 <= len(sources) <= 10):
        return "The byQueue permission type needs from 1 to 10 sourceQueueArns."
    if not all(str(arn).startswith(_own_arn(call, "")) for arn in sources):
        return "Each source queue must be in the same account and region as this queue."
    return None


def _own_arn(call: Call, name: str) -> str:
    return f"arn:aws:sqs:{call.context.region}:{call.account.id}:{name}"


def _allows(target: Any, source_arn: str) -> bool:
    policy = json.loads(target.attributes.get("RedriveAllowPolicy") or "{}")
    everyone = policy.get("redrivePermission", "allowAll") == "allowAll"
    return everyone or source_arn in (policy.get("sourceQueueArns") or [])


def _objection(policy: dict[str, Any], call: Call) -> str | None:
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
    if (target := dead_letter_queue(arn)) is None:
        return "Dead letter target does not exist."
    source = call.arn or _own_arn(call, call.params["QueueName"])
    if arn.endswith(".fifo") != source.endswith(".fifo"):
        return "Dead-letter queue must be same type of queue as the source."
    if not _allows(target, source):
        return f"The dead-letter queue's RedriveAllowPolicy does not allow {source}."
    return None


def max_receive_count(queue: Any) -> int | None:
    policy = queue.redrive_policy
    if policy and dead_letter_queue(policy["deadLetterTargetArn"]):
        return int(policy["maxReceiveCount"])
    return None


SqsQueue.max_receive_count = property(max_receive_count)
