"""Refuse what AWS refuses and LocalStack accepts, and with AWS's error codes."""

import re
from typing import Any

from localstack.aws.api import CommonServiceException
from localstack.aws.api.sqs import InvalidBatchEntryId, UnsupportedOperation
from localstack.services.sqs import constants, provider
from localstack.services.sqs.exceptions import InvalidAttributeValue, InvalidParameterValueException
from localstack.services.sqs.models import SqsQueue
from localstack.services.sqs.provider import SqsProvider
from localstack.utils.patch import patch

from labengine.cloud import accounts
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.clock import TOLERANCE
from labengine.cloud.services import NUMBER
from labengine.cloud.services.sqs import queue_at

LONGEST_HIDDEN = 43_200
RANGES = {
    "VisibilityTimeout": (0, LONGEST_HIDDEN),
    "DelaySeconds": (0, 900),
    "MessageRetentionPeriod": (60, 1_209_600),
    "MaximumMessageSize": (1024, 1_048_576),
    "ReceiveMessageWaitTimeSeconds": (0, 20),
    "KmsDataKeyReusePeriodSeconds": (60, 86_400),
    "MaxNumberOfMessages": (1, 10),
}
MOST_RESULTS = {"ListQueues": 1000, "ListDeadLetterSourceQueues": 1000, "ListMessageMoveTasks": 10}
SWITCHES = ("FifoQueue", "ContentBasedDeduplication", "SqsManagedSseEnabled")
CHOICES = {
    "DeduplicationScope": ("queue", "messageGroup"),
    "FifoThroughputLimit": ("perQueue", "perMessageGroupId"),
}
NAME = re.compile(r"[A-Za-z0-9_-]{1,80}")
NAME_RULE = "can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length"
SENDERS_CODES = {
    "InvalidParameterValueException": "InvalidParameterValue",
    "MissingRequiredParameterException": "MissingParameter",
    "KeyError": "MissingParameter",
    "InvalidMessageContents": "InvalidMessageContents",
    "ReceiptHandleIsInvalid": "ReceiptHandleIsInvalid",
    "UnsupportedOperation": "AWS.SimpleQueueService.UnsupportedOperation",
}
"""For a failed entry that is the sender's fault, LocalStack's code and then AWS's."""


def refuse(name: str, value: Any, reason: str) -> Exception:
    return InvalidParameterValueException(
        f"Value {value} for parameter {name} is invalid. Reason: {reason}"
    )


def check_range(name: str, value: int | None, bounds: tuple[int, int] | None = None) -> None:
    low, high = bounds or RANGES[name]
    if value is not None and not low <= value <= high:
        raise refuse(name, value, f"Must be between {low} and {high}.")


@intercept("sqs", "CreateQueue", "SetQueueAttributes")
def check_attributes(call: Call, proceed: Proceed) -> Any:
    given = call.params.get("Attributes", {})
    for name, value in given.items():
        try:
            if name in RANGES and not RANGES[name][0] <= int(value) <= RANGES[name][1]:
                raise ValueError("it must be from {} to {}".format(*RANGES[name]))
            if name in SWITCHES and value.lower() not in ("true", "false"):
                raise ValueError("it must be true or false")
            if name in CHOICES and value not in CHOICES[name]:
                raise ValueError("it must be {} or {}".format(*CHOICES[name]))
        except ValueError as error:
            raise InvalidAttributeValue(
                f"Invalid value for the parameter {name}: {error}"
            ) from None
    after = (queue_at(call.arn).attributes if call.arn else {}) | given
    per_group = after.get("FifoThroughputLimit") == "perMessageGroupId"
    if per_group and after.get("DeduplicationScope") != "messageGroup":
        raise InvalidAttributeValue(
            "Invalid value for the parameter FifoThroughputLimit: "
            "perMessageGroupId needs DeduplicationScope to be messageGroup"
        )
    if call.params.get("QueueName", "").endswith("\n"):  # which LocalStack's pattern lets by
        raise InvalidParameterValueException(f"A queue's name {NAME_RULE}")
    return proceed()


@intercept("sqs", "ReceiveMessage")
def check_receive(call: Call, proceed: Proceed) -> Any:
    for name in ("VisibilityTimeout", "MaxNumberOfMessages"):
        check_range(name, call.params.get(name))
    return proceed()


@intercept("sqs", *MOST_RESULTS)
def check_page(call: Call, proceed: Proceed) -> Any:
    check_range("MaxResults", call.params.get("MaxResults"), (1, MOST_RESULTS[call.operation]))
    return proceed()


@intercept("sqs", "AddPermission")
def check_permission(call: Call, proceed: Proceed) -> Any:
    if not NAME.fullmatch(label := call.params.get("Label", "")):
        raise refuse("Label", label, f"A label {NAME_RULE}")
    if (count := len(call.params.get("Actions", []))) > 7:
        raise over_limit(f"{count} Actions were found, maximum allowed is 7.")
    return proceed()


def over_limit(message: str) -> Exception:
    return CommonServiceException("OverLimit", message, 403, sender_fault=True)


@intercept("sqs", "SendMessageBatch", "DeleteMessageBatch", "ChangeMessageVisibilityBatch")
def check_batch(call: Call, proceed: Proceed) -> Any:
    """LocalStack blames itself for most failed entries, so a correct retry loop would never end."""
    if not all(NAME.fullmatch(entry.get("Id", "")) for entry in call.params.get("Entries", [])):
        raise InvalidBatchEntryId(f"A batch entry id {NAME_RULE}")
    reply = proceed()
    for failure in reply.get("Failed") or []:
        failure["SenderFault"] = failure["Code"] in SENDERS_CODES
        failure["Code"] = SENDERS_CODES.get(failure["Code"], "InternalError")
    return reply


@patch(SqsQueue.update_visibility_timeout)
def check_extension(original: Any, queue: Any, handle: str, timeout: int) -> None:
    check_range("VisibilityTimeout", timeout)
    item = queue.receipts.get(handle)
    if item in queue.inflight and (
        accounts.now() + timeout > item.last_received + LONGEST_HIDDEN + TOLERANCE
    ):
        reason = f"Total VisibilityTimeout for the message is beyond the limit [{LONGEST_HIDDEN} s]"
        raise refuse("VisibilityTimeout", timeout, reason)
    original(queue, handle, timeout)


@patch(SqsProvider._put_message)
def check_message(
    original: Any,
    self: Any,
    queue: Any,
    context: Any,
    message_body: str,
    delay_seconds: int | None = None,
    message_attributes: dict[str, Any] | None = None,
    message_system_attributes: dict[str, Any] | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    check_range("DelaySeconds", delay_seconds)
    if message_attributes:
        _check_message_attributes(message_attributes)
    for name, attribute in (message_system_attributes or {}).items():
        if (name, attribute.get("DataType")) != ("AWSTraceHeader", "String"):
            raise refuse("MessageSystemAttributes", name, "Only the String AWSTraceHeader exists.")
    attributes = message_attributes, message_system_attributes
    return original(self, queue, context, message_body, delay_seconds, *attributes, *args, **kwargs)


def _check_message_attributes(attributes: dict[str, Any]) -> None:
    if len(attributes) > 10:
        raise InvalidParameterValueException(
            f"Number of message attributes [{len(attributes)}] exceeds the allowed maximum [10]."
        )
    for name, attribute in attributes.items():
        if attribute.get("StringListValues") or attribute.get("BinaryListValues"):
            raise UnsupportedOperation(
                "Message attribute list values in SendMessage operation are not supported."
            )
        if objection := _objection(name, attribute):
            raise InvalidParameterValueException(f"Message (user) attribute '{name}' {objection}.")


def _objection(name: str, attribute: dict[str, Any]) -> str | None:
    kind = attribute.get("DataType", "").partition(".")[0]
    value = attribute.get("BinaryValue" if kind == "Binary" else "StringValue")
    if not name or ".." in name:
        return "must have a name, with no two periods in succession"
    if kind not in ("String", "Number", "Binary"):
        return "must have one of the type prefixes Binary, Number and String"
    if not value:
        return f"must contain a non-empty value of type '{kind}'"
    if attribute["DataType"] != "Number.Array" and kind == "Number" and not NUMBER.fullmatch(value):
        return "has a value that can't be cast to a number"
    if kind == "String" and not re.match(constants.MSG_CONTENT_REGEX, value):
        return "has invalid characters"
    return None


def size_in_bytes(value: str | bytes) -> int:
    """LocalStack fails on half a surrogate pair here, before it can refuse the character."""
    return len(value.encode(errors="surrogatepass") if isinstance(value, str) else value)


provider._bytesize = size_in_bytes
constants.FIFO_MSG_REGEX = r"[!-~]{1,128}\Z"  # LocalStack's lets a final line break by
