"""Trace what is published, and make each delivery something that a skip waits for.

A queue or an inbox gets its copy before the lab takes another request: that is several times
faster than LocalStack's thread pool and HTTP client, and puts a timeline in the same order on
every run.
"""

import json
from functools import partial
from typing import Any

from localstack.aws.api import ServiceException
from localstack.services.sns import publisher
from localstack.services.sns.publisher import PublishDispatcher, SqsTopicPublisher
from localstack.utils.patch import patch

from labengine.cloud import accounts, after_reply, calls
from labengine.cloud.services.sns import note, note_for

AT_ONCE = {"sqs", "email", "email-json", "sms", "application"}


@patch(PublishDispatcher.publish_to_topic)
def publish(original: Any, self: Any, context: Any, topic_arn: str) -> None:
    call = calls.CURRENT.get()
    *_, account_id, name = topic_arn.split(":")
    context.message.trace_header = context.request_headers.get("X-Amzn-Trace-Id")

    def fan_out() -> None:
        note("published", account_id, call.actor if call else "AWS", name, context.message)
        original(self, context, topic_arn)

    # A FIFO topic delivers under its lock, and a scripted fault must follow the deliveries.
    if call and not (
        call.context.is_internal_call or name.endswith(".fifo") or call.account.faults
    ):
        after_reply.leave(call.account, fan_out)
    else:
        fan_out()


@patch(PublishDispatcher.publish_batch_to_topic, pass_target=False)
def publish_each(self: Any, batch: Any, topic_arn: str) -> None:
    for message in batch.messages:
        context = publisher.SnsPublishContext(
            message, batch.store, batch.request_headers, batch.topic_attributes
        )
        self.publish_to_topic(context, topic_arn)


@patch(PublishDispatcher._submit_notification, pass_target=False)
def submit(self: Any, notifier: Any, context: Any, subscriber: dict[str, str]) -> None:
    deliver(context, subscriber)


def deliver(context: Any, subscriber: dict[str, str]) -> None:
    notifier = PublishDispatcher.topic_notifiers[subscriber["Protocol"]]
    action = partial(notifier.publish, context=context, subscriber=subscriber)
    account = accounts.CURRENT.get()
    if account is None or subscriber["Protocol"] in AT_ONCE:
        action()
    else:
        account.background(action)


@patch(PublishDispatcher.publish_to_topic_subscriber, pass_target=False)
def send_notice(self: Any, ctx: Any, topic_arn: str, subscription_arn: str) -> None:
    if ctx.message.type == "UnsubscribeConfirmation":  # confirmation.py sends the other kind
        deliver(ctx, ctx.store.subscriptions[subscription_arn])


def is_wanted(filters: Any, message: Any, subscriber: dict[str, str]) -> bool:
    if subscriber["PendingConfirmation"] == "true":
        note_for(subscriber, "not confirmed", message)
        return False
    if not _passes_filter(PublishDispatcher, filters, message, subscriber):
        note_for(subscriber, "filtered out", message)
        return False
    return True


_passes_filter = PublishDispatcher._should_publish
PublishDispatcher._should_publish = staticmethod(is_wanted)


@patch(SqsTopicPublisher._publish, pass_target=False)
def deliver_to_queue(self: Any, context: Any, subscriber: dict[str, str]) -> None:
    body = self.prepare_message(context.message, subscriber, context.topic_attributes)
    send_or_dead_letter(subscriber, context.message, body)


def send_or_dead_letter(subscriber: dict[str, str], message: Any, body: str) -> None:
    if not send(subscriber, message, body):
        dead_letter(subscriber, message, body)


def send(subscriber: dict[str, str], message: Any, body: str) -> bool:
    """Put a message in the queue that is the subscriber's endpoint, and say whether it went in."""
    extras = SqsTopicPublisher.get_sqs_kwargs(message, subscriber)
    if trace := getattr(message, "trace_header", None):
        header = {"DataType": "String", "StringValue": trace}
        extras["MessageSystemAttributes"] = {"AWSTraceHeader": header}
    *_, region, account_id, name = subscriber["Endpoint"].split(":")
    params = {"QueueUrl": f"/queue/{region}/{account_id}/{name}", "MessageBody": body, **extras}
    try:
        calls.invoke("sqs", "SendMessage", params, source_arn=subscriber["TopicArn"])
    except ServiceException as error:
        kind = "denied" if error.code == "AccessDenied" else "undelivered"
        note_for(subscriber, kind, message, error=error.code)
        return False
    return True


def dead_letter(subscriber: dict[str, str], message: Any, body: str) -> bool:
    """Say whether the subscription has a dead-letter queue that took this message."""
    queue_arn = json.loads(subscriber.get("RedrivePolicy") or "{}").get("deadLetterTargetArn")
    if not (queue_arn and send(subscriber | {"Endpoint": queue_arn}, message, body)):
        return False
    note_for(subscriber, "dead-lettered", message)
    return True
