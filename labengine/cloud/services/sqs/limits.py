"""Refuse what AWS refuses and LocalStack accepts."""

from typing import Any

from localstack.aws.api.sqs import InvalidMessageContents
from localstack.services.sqs.exceptions import InvalidAttributeValue, InvalidParameterValueException
from localstack.services.sqs.models import SqsQueue
from localstack.services.sqs.provider import SqsProvider
from localstack.utils.patch import patch

from labengine.cloud import accounts, policy
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.clock import TOLERANCE

LONGEST_HIDDEN = 43_200
RANGES = {
    "VisibilityTimeout": (0, LONGEST_HIDDEN),
    "DelaySeconds": (0, 900),
    "MessageRetentionPeriod": (60, 1_209_600),
    "MaximumMessageSize": (1024, 1_048_576),
    "ReceiveMessageWaitTimeSeconds": (0, 20),
    "KmsDataKeyReusePeriodSeconds": (60, 86_400),
}


def refuse(name: str, value: Any, reason: str) -> Exception:
    return InvalidParameterValueException(
        f"Value {value} for parameter {name} is invalid. Reason: {reason}"
    )


def check_range(name: str, value: int | None) -> None:
    low, high = RANGES[name]
    if value is not None and not low <= value <= high:
        raise refuse(name, value, f"Must be between {low} and {high}.")


@intercept("sqs", "CreateQueue", "SetQueueAttributes")
def check_attributes(call: Call, proceed: Proceed) -> Any:
    for name, value in call.params.get("Attributes", {}).items():
        try:
            if name in RANGES and not RANGES[name][0] <= int(value) <= RANGES[name][1]:
                raise ValueError("it must be from {} to {}".format(*RANGES[name]))
            if name == "Policy" and value:
                policy.statements(value)
        except ValueError as error:
            raise InvalidAttributeValue(
                f"Invalid value for the parameter {name}: {error}"
            ) from None
    return proceed()


@intercept("sqs", "ReceiveMessage")
def check_receive(call: Call, proceed: Proceed) -> Any:
    check_range("VisibilityTimeout", call.params.get("VisibilityTimeout"))
    return proceed()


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
    *args: Any,
    **kwargs: Any,
) -> Any:
    check_range("DelaySeconds", delay_seconds)
    if len(message_attributes or {}) > 10:
        raise InvalidParameterValueException(
            f"Number of message attributes [{len(message_attributes or {})}] "
            "exceeds the allowed maximum [10]."
        )
    return original(
        self, queue, context, message_body, delay_seconds, message_attributes, *args, **kwargs
    )


# In a batch, LocalStack blames itself for a bad body, so a correct retry loop would never end.
InvalidMessageContents.sender_fault = True
