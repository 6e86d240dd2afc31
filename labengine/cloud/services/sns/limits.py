"""Refuse what AWS refuses and LocalStack accepts, or fails on."""

import json
import re
from typing import Any

from localstack.aws.api.sns import (
    EmptyBatchRequestException,
    InvalidBatchEntryIdException,
    InvalidParameterException,
    InvalidParameterValueException,
)

from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services import NUMBER
from labengine.cloud.services.sns import attributes_in, store_of

SWITCH, ID = "(?i:true|false)", "[!-~]{1,128}"
LINE = r"[^\x00-\x1f\x7f-\x9f]"
LONGEST_TEXT = 1600
MESSAGE = {
    "Subject": (f"{LINE}{{1,100}}", "up to 100 characters, with no line break"),
    "MessageGroupId": (ID, "up to 128 letters, digits and punctuation marks"),
    "MessageDeduplicationId": (ID, "up to 128 letters, digits and punctuation marks"),
}
TOPIC = {
    "DisplayName": (f"{LINE}{{0,100}}", "up to 100 characters, with no line break"),
    "SignatureVersion": ("1|2", "1 or 2"),
    "TracingConfig": ("PassThrough|Active", "PassThrough or Active"),
    "FifoTopic": (SWITCH, "true or false"),
    "ContentBasedDeduplication": (SWITCH, "true or false"),
    "FifoThroughputScope": ("Topic|MessageGroup", "Topic or MessageGroup"),
}
OTHER_TOPIC_ATTRIBUTES = re.compile(
    "(Delivery|Archive)?Policy|KmsMasterKeyId|MaximumMessageSize|"
    "(HTTP|Firehose|Lambda|Application|SQS)(Success|Failure)Feedback(RoleArn|SampleRate)"
)
ONLY_FIFO = ("ContentBasedDeduplication", "FifoThroughputScope")
ARN = r"arn:aws:{}:[a-z0-9-]+:\d{{12}}:{}"
ENDPOINTS = {
    "email": (r"[^@\s]+@[^@\s]+", "an email address"),
    "email-json": (r"[^@\s]+@[^@\s]+", "an email address"),
    "sqs": (ARN.format("sqs", "[^:]+"), "the ARN of a queue, which is its QueueArn attribute"),
    "lambda": (ARN.format("lambda", "function:.+"), "the ARN of a function"),
    "firehose": (ARN.format("firehose", "deliverystream/.+"), "the ARN of a delivery stream"),
    "application": (ARN.format("sns", "endpoint/.+"), "the ARN of a platform endpoint"),
}
RESERVED = re.compile(r"(?!AWS\.(SNS|MM)\.)(?i:aws|amazon)\.")
RAW_PROTOCOLS = ("sqs", "http", "https", "firehose")


def invalid(name: str, reason: str) -> Exception:
    return InvalidParameterException(f"Invalid parameter: {name} Reason: {reason}")


def _check(name: str, value: str, rule: tuple[str, str]) -> None:
    if not re.fullmatch(rule[0], value):
        raise invalid(name, f"It must be {rule[1]}.")


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


@intercept("sns", "Publish", "PublishBatch")
def check_messages(call: Call, proceed: Proceed) -> Any:
    is_batch = call.operation == "PublishBatch"
    messages = call.params.get("PublishBatchRequestEntries") if is_batch else [call.params]
    if not messages:
        raise EmptyBatchRequestException("The batch request doesn't contain any entries")
    for message in messages:
        if message.get("Id", "").endswith("\n"):  # which LocalStack's pattern lets by
            raise InvalidBatchEntryIdException("The Id of a batch entry contains a line break.")
        _check_message(message, call.arn)
    return proceed()


def _check_message(message: dict[str, Any], topic_arn: str) -> None:
    for name in MESSAGE.keys() & message.keys():
        _check(name, message[name], MESSAGE[name])
    if not (text := message.get("Message")):
        raise InvalidParameterException("Invalid parameter: Empty message")
    if message.get("MessageStructure") == "json" and not _is_object(text):
        raise invalid("Message Structure", "JSON message body failed to parse as an object")
    if "MessageDeduplicationId" in message and not topic_arn.endswith(".fifo"):
        raise invalid("MessageDeduplicationId", "It is not valid for this topic type")
    if "PhoneNumber" in message and len(text) > LONGEST_TEXT:
        raise invalid("Message", f"A text has at most {LONGEST_TEXT} characters")
    for name, attribute in message.get("MessageAttributes", {}).items():
        if not name or name.endswith("\n") or RESERVED.match(name):
            raise InvalidParameterValueException(
                f"Invalid message attribute name {name!r}. AWS. and Amazon. are reserved prefixes."
            )
        value = attribute.get("StringValue")
        if attribute.get("DataType") == "Number" and value and not NUMBER.fullmatch(value):
            raise InvalidParameterValueException(
                f"Could not cast message attribute '{name}' value to number."
            )


@intercept("sns", "CreateTopic", "SetTopicAttributes")
def check_topic(call: Call, proceed: Proceed) -> Any:
    if call.params.get("Name", "").endswith("\n"):
        raise InvalidParameterException("Invalid parameter: Topic Name")
    is_fifo = call.params.get("Name", call.arn).endswith(".fifo")
    for name, value in attributes_in(call).items():
        if name in TOPIC:
            _check(name, value, TOPIC[name])
        elif not OTHER_TOPIC_ATTRIBUTES.fullmatch(name):
            raise invalid("AttributeName", f"A topic has no attribute {name} that can be set.")
        if name in ONLY_FIFO and not is_fifo and value.lower() != "false":
            raise invalid(name, "It can only be set for FIFO topics.")
    return proceed()


@intercept("sns", "GetSubscriptionAttributes", "SetSubscriptionAttributes", "Unsubscribe")
def check_subscription_arn(call: Call, proceed: Proceed) -> Any:
    arn = call.params.get("SubscriptionArn", "")
    if (count := arn.count(":") + 1) < 6:
        raise invalid("SubscriptionArn", f"An ARN must have at least 6 elements, not {count}")
    if not re.fullmatch(ARN.format("sns", "[^:]+:[^:]+"), arn):
        raise InvalidParameterException("Invalid parameter: SubscriptionId")
    if arn.split(":")[3] != call.context.region:
        raise invalid("SubscriptionArn", "It is not in this region.")
    return proceed()


@intercept("sns", "Subscribe", "SetSubscriptionAttributes")
def check_subscription(call: Call, proceed: Proceed) -> Any:
    given, subscriber = attributes_in(call), call.params
    if arn := call.params.get("SubscriptionArn"):
        store = store_of(arn)
        if not (subscriber := store and store.subscriptions.get(arn)):
            return proceed()
    protocol = subscriber.get("Protocol")
    if protocol in ENDPOINTS and subscriber.get("Endpoint"):
        _check("Endpoint", subscriber["Endpoint"], ENDPOINTS[protocol])
    if protocol == "firehose" and not (subscriber | given).get("SubscriptionRoleArn"):
        raise invalid("Attributes", "Delivery protocol [firehose] needs a SubscriptionRoleArn.")
    if given.get("RawMessageDelivery", "").lower() == "true" and protocol not in RAW_PROTOCOLS:
        reason = f"Delivery protocol [{protocol}] does not support raw message delivery."
        raise invalid("Attributes", reason)
    for name in ("RedrivePolicy", "FilterPolicy"):
        if given.get(name) and not _is_object(given[name]):
            raise InvalidParameterException(f"Invalid parameter: {name}: it must be a JSON object.")
    if redrive := json.loads(given.get("RedrivePolicy") or "{}"):
        _check("deadLetterTargetArn", str(redrive.get("deadLetterTargetArn")), ENDPOINTS["sqs"])
    return proceed()
