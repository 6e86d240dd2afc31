"""Make a FIFO topic deduplicate, keep one order for all its subscribers, and admit only queues.

LocalStack leaves deduplication to each queue, so a standard queue gets every resend.
"""

import hashlib
from collections import OrderedDict
from contextvars import ContextVar
from typing import Any

from localstack.aws.api.sns import InvalidParameterException
from localstack.services.sns.publisher import PublishDispatcher
from localstack.utils.patch import patch

from labengine.cloud import accounts
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services.sns import lock_of, note

WINDOW = 300
_resent: ContextVar[dict[str, tuple[str, str]]] = ContextVar("resent")
"""For each resend in this batch, by the id it was given: the first copy's id and number."""


@patch(PublishDispatcher.publish_to_topic)
def publish_once(original: Any, self: Any, context: Any, topic_arn: str) -> None:
    if not topic_arn.endswith(".fifo"):
        return original(self, context, topic_arn)
    topic, message = context.store.topics[topic_arn], context.message
    per_group = topic["attributes"].get("FifoThroughputScope") == "MessageGroup"
    content = hashlib.sha256(message.message_content("sqs").encode()).hexdigest()
    key = (per_group and message.message_group_id, message.message_deduplication_id or content)
    with lock_of(topic):
        now, seen = accounts.now(), topic.setdefault("seen", OrderedDict())
        while seen and next(iter(seen.values()))[0] <= now - WINDOW:
            seen.popitem(last=False)
        if key in seen:
            _resent.get({})[message.message_id] = seen[key][1:]
            _, message.message_id, message.sequencer_number = seen[key]
            note("deduplicated", topic_arn.split(":")[4], "SNS", topic["name"], message)
        else:
            seen[key] = now, message.message_id, message.sequencer_number
            original(self, context, topic_arn)


@intercept("sns", "PublishBatch")
def answer_resends_alike(call: Call, proceed: Proceed) -> Any:
    """LocalStack writes a batch's reply before it publishes."""
    resent: dict[str, tuple[str, str]] = {}
    token = _resent.set(resent)
    try:
        reply = proceed()
    finally:
        _resent.reset(token)
    for entry in reply["Successful"]:
        if first := resent.get(entry["MessageId"]):
            entry["MessageId"], entry["SequenceNumber"] = first
    return reply


@intercept("sns", "Subscribe")
def admit_only_queues(call: Call, proceed: Proceed) -> Any:
    if call.arn.endswith(".fifo") and (protocol := call.params.get("Protocol")) != "sqs":
        raise InvalidParameterException(f"Invalid parameter: Invalid protocol type: {protocol}")
    return proceed()
