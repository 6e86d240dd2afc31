"""Deliver emails, texts and pushes to the account's trace, which is where an inbox reads them.

LocalStack keeps them where every account's are mixed, and gives each email the same subject.
"""

from typing import Any

from localstack.services.sns import publisher
from localstack.services.sns.publisher import PublishDispatcher
from localstack.utils.patch import patch

from labengine.cloud import accounts
from labengine.cloud.services.sns import name_of, note, note_for

KEPT_CHARACTERS = 10_000
SUBJECTS = {
    "Notification": "AWS Notification Message",
    "SubscriptionConfirmation": "AWS Notification - Subscription Confirmation",
}


def contents(protocol: str, endpoint: str, message: Any) -> dict[str, str]:
    is_push = protocol == "application"
    version = publisher.get_platform_type_from_endpoint_arn(endpoint) if is_push else protocol
    body = message.message_content(version) or ""
    return {"protocol": protocol, "subject": "", "body": body[:KEPT_CHARACTERS]}


class InboxPublisher(publisher.TopicPublisher):
    def _publish(self, context: Any, subscriber: dict[str, str]) -> None:
        message, protocol = context.message, subscriber["Protocol"]
        detail = contents(protocol, subscriber["Endpoint"], message)
        if protocol.startswith("email"):
            detail["subject"] = message.subject or SUBJECTS[message.type]
        if protocol == "email-json":
            envelope = self.prepare_message(message, subscriber, context.topic_attributes)
            detail["body"] = envelope[:KEPT_CHARACTERS]
        if message.token:
            base, topic_arn = publisher.get_cert_base_url(), subscriber["TopicArn"]
            detail["link"] = publisher.create_subscribe_url(base, topic_arn, message.token)
        note_for(subscriber, "delivered", message, **detail)


def deliver_directly(protocol: str, endpoint: str, message: Any) -> None:
    if account := accounts.CURRENT.get():
        detail = contents(protocol, endpoint, message)
        note("delivered", account.id, "SNS", name_of(endpoint), message, **detail)


@patch(PublishDispatcher.publish_to_phone_number, pass_target=False)
def text_one_phone(self: Any, ctx: Any, phone_number: str) -> None:
    deliver_directly("sms", phone_number, ctx.message)


@patch(PublishDispatcher.publish_to_application_endpoint, pass_target=False)
def push_to_one_device(self: Any, ctx: Any, endpoint_arn: str) -> None:
    deliver_directly("application", endpoint_arn, ctx.message)


for _protocol in ("email", "email-json", "sms", "application"):
    PublishDispatcher.topic_notifiers[_protocol] = InboxPublisher()
