"""Retry an HTTP delivery on the account's clock. LocalStack tries once, and waits for ever."""

from typing import Any

import urllib3
from localstack.services.sns.publisher import HttpTopicPublisher, is_raw_message_delivery
from localstack.utils.patch import patch

from labengine.cloud import accounts
from labengine.cloud.services.sns import dispatch, note_for, retry_policy

TIMEOUT = 15
"""Real seconds, as on AWS. Each delivery has a thread of its own, so only it waits."""


@patch(HttpTopicPublisher._publish, pass_target=False)
def deliver_by_http(self: Any, context: Any, subscriber: dict[str, str]) -> None:
    account, message = accounts.CURRENT.get(), context.message
    assert account
    body = self.prepare_message(message, subscriber, context.topic_attributes)
    headers = headers_for(context, subscriber)
    is_news = message.type == "Notification"
    waits = retry_policy.delays_for(subscriber, context.topic_attributes) if is_news else []

    def attempt(number: int) -> None:
        if number > 1 and subscriber["SubscriptionArn"] not in context.store.subscriptions:
            return
        status = post(subscriber["Endpoint"], headers, body)
        if account.id not in accounts.BY_ID:
            return
        accepted = status is not None and 200 <= status < 300
        outcome = {"protocol": subscriber["Protocol"], "attempt": number, "status": status}
        note_for(subscriber, "delivered" if accepted else "failed", message, **outcome)
        if accepted or not is_news:
            return
        if number <= len(waits) and (status is None or status >= 500 or status == 429):
            account.at(account.clock.now() + waits[number - 1], lambda: attempt(number + 1))
        elif not dispatch.dead_letter(subscriber, message, body):
            note_for(subscriber, "dropped", message)

    attempt(1)


def headers_for(context: Any, subscriber: dict[str, str]) -> dict[str, str]:
    headers = {
        "Content-Type": "text/plain; charset=UTF-8",
        "User-Agent": "Amazon Simple Notification Service Agent",
        "x-amz-sns-message-type": str(context.message.type),
        "x-amz-sns-message-id": context.message.message_id,
        "x-amz-sns-topic-arn": subscriber["TopicArn"],
    }
    if context.message.type == "Notification":
        headers["x-amz-sns-subscription-arn"] = subscriber["SubscriptionArn"]
        if is_raw_message_delivery(subscriber):
            headers["x-amz-sns-rawdelivery"] = "true"
        if chosen := HttpTopicPublisher._get_content_type(subscriber, context.topic_attributes):
            headers["Content-Type"] = chosen
    return headers


def post(url: str, headers: dict[str, str], body: str) -> int | None:
    """The reply's status, or None if there was no reply. Redirects are not followed."""
    try:
        with (
            urllib3.PoolManager(headers=headers, retries=False, timeout=TIMEOUT) as pool,
            pool.request("POST", url, body=body.encode(), preload_content=False) as reply,
        ):
            return reply.status
    except (urllib3.exceptions.HTTPError, OSError):
        return None
