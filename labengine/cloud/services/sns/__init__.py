"""What the SNS patches share: finding a topic, and recording what happens to a message."""

import threading
from typing import Any

from localstack.services.sns.models import sns_stores

from labengine.cloud import accounts
from labengine.cloud.calls import Call
from labengine.timeline.labels import label

REQUESTS = {
    "SubscriptionConfirmation": "confirmation request",
    "UnsubscribeConfirmation": "unsubscribe notice",
}


def store_of(arn: str) -> Any:
    """The store that would hold this topic or subscription, or None. It never makes one."""
    parts = arn.split(":")
    return sns_stores.get(parts[4], {}).get(parts[3]) if len(parts) > 5 else None


def lock_of(topic: dict[str, Any]) -> Any:
    """Held while a FIFO topic delivers. Like all that the lab adds, it goes with the topic."""
    return topic.setdefault("lock", threading.RLock())


def attributes_in(call: Call) -> dict[str, str]:
    """The attributes that a call sets, whether it creates something or changes it."""
    if "AttributeName" in call.params:
        return {call.params["AttributeName"]: call.params.get("AttributeValue") or ""}
    return call.params.get("Attributes") or {}


def note(
    kind: str, account_id: str, actor: str, resource: str, message: Any, **detail: Any
) -> None:
    if account := accounts.BY_ID.get(account_id):
        text = REQUESTS.get(message.type) or label(message.message_content("sqs") or "")
        account.trace.record(kind, actor, resource, message.message_id, text, **detail)


def note_for(subscriber: dict[str, str], kind: str, message: Any, **detail: Any) -> None:
    """Trace what became of one subscriber's copy."""
    owner = subscriber["TopicArn"].split(":")[4]
    note(kind, owner, "SNS", name_of(subscriber["Endpoint"]), message, **detail)


def name_of(endpoint: str) -> str:
    """An address, a number, a device's token, or the last part of an ARN or URL."""
    store = store_of(endpoint)
    if store and (device := store.platform_endpoints.get(endpoint)):
        return device.platform_endpoint["Attributes"]["Token"]
    return endpoint.rstrip("/").rpartition("/")[2].rpartition(":")[2]
