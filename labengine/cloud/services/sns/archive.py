"""Archive a FIFO topic's messages and replay them, which LocalStack does not do.

This module loads before fifo.py, whose patch therefore runs first: a resend is never archived.
"""

import json
import math
from collections import deque
from datetime import UTC, datetime
from typing import Any

from localstack.aws.api.sns import InvalidParameterException
from localstack.services.sns.constants import VALID_SUBSCRIPTION_ATTR_NAME
from localstack.services.sns.publisher import PublishDispatcher, is_raw_message_delivery
from localstack.utils.patch import patch

from labengine.cloud import accounts
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.clock import TOLERANCE
from labengine.cloud.services.sns import attributes_in, dispatch, lock_of, store_of
from labengine.cloud.services.sns.timestamps import stamp

MOST_DAYS = 365
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError)
VALID_SUBSCRIPTION_ATTR_NAME.append("ReplayPolicy")


def days_kept(attributes: dict[str, str]) -> int | None:
    policy = json.loads(attributes.get("ArchivePolicy") or "{}")
    return int(policy["MessageRetentionPeriod"]) if policy else None


def archive_of(topic: dict[str, Any]) -> deque[tuple[float, Any]]:
    """The messages still kept, each with the time that it was published."""
    kept = topic.setdefault("archive", deque())
    oldest = accounts.now() - 86_400 * (days_kept(topic["attributes"]) or 0)
    while kept and kept[0][0] < oldest:
        kept.popleft()
    return kept


@intercept("sns", "CreateTopic", "SetTopicAttributes")
def set_archive_policy(call: Call, proceed: Proceed) -> Any:
    if "ArchivePolicy" not in attributes_in(call):
        return proceed()
    try:
        days = days_kept(attributes_in(call))
        if not call.params.get("Name", call.arn).endswith(".fifo"):
            raise ValueError("only a FIFO topic has an archive")
        if days is not None and not 1 <= days <= MOST_DAYS:
            raise ValueError(f"MessageRetentionPeriod is 1 to {MOST_DAYS} days")
    except MALFORMED as error:
        raise InvalidParameterException(f"Invalid parameter: ArchivePolicy: {error}") from None
    reply = proceed()
    arn = call.arn or reply["TopicArn"]
    topic = store_of(arn).topics[arn]
    if days:
        topic["attributes"].setdefault("BeginningArchiveTime", stamp(accounts.now()))
    else:
        topic["attributes"].pop("BeginningArchiveTime", None)
        topic.pop("archive", None)
    return reply


@patch(PublishDispatcher.publish_to_topic)
def keep(original: Any, self: Any, context: Any, topic_arn: str) -> None:
    if "BeginningArchiveTime" in context.topic_attributes:
        archive_of(context.store.topics[topic_arn]).append((accounts.now(), context.message))
    original(self, context, topic_arn)


def period(policy: dict[str, str]) -> tuple[float, float]:
    def moment(text: str) -> float:
        given = datetime.fromisoformat(text)
        return given.replace(tzinfo=given.tzinfo or UTC).timestamp()

    if policy.get("PointType") != "Timestamp":
        raise ValueError("PointType must be Timestamp")
    end = policy.get("EndingPoint")
    return moment(policy["StartingPoint"]), moment(end) if end else math.inf


@intercept("sns", "Subscribe", "SetSubscriptionAttributes")
def set_replay_policy(call: Call, proceed: Proceed) -> Any:
    if attributes_in(call).get("ReplayPolicy", "") in ("", "{}"):
        return proceed()
    topic_arn = call.arn or call.params["SubscriptionArn"].rpartition(":")[0]
    store = store_of(topic_arn)
    if not (topic := store and store.topics.get(topic_arn)):
        return proceed()
    try:
        start, end = period(json.loads(attributes_in(call)["ReplayPolicy"]))
        if not days_kept(topic["attributes"]):
            raise ValueError("the topic has no ArchivePolicy")
    except MALFORMED as error:
        raise InvalidParameterException(f"Invalid parameter: ReplayPolicy: {error}") from None
    with lock_of(topic):
        reply = proceed()
        subscriber = store.subscriptions[(reply or call.params)["SubscriptionArn"]]
        for published, message in archive_of(topic):
            if start - TOLERANCE <= published <= end:
                replay(store, subscriber, published, message)
        subscriber["ReplayStatus"] = "Completed"
    return reply


def replay(store: Any, subscriber: dict[str, str], published: float, message: Any) -> None:
    if not dispatch.is_wanted(store.subscription_filter_policy, message, subscriber):
        return
    body = PublishDispatcher.topic_notifiers["sqs"].prepare_message(message, subscriber)
    if not is_raw_message_delivery(subscriber):
        body = json.dumps(json.loads(body) | {"Timestamp": stamp(published), "Replayed": "true"})
    dispatch.send_or_dead_letter(subscriber, message, body)
