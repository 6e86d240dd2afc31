"""Sign only what leaves AWS. An RSA signature costs more than the rest of a queue delivery."""

from contextvars import ContextVar
from typing import Any

from localstack.services.sns import publisher
from localstack.utils.patch import patch

_protocol: ContextVar[str] = ContextVar("protocol", default="")


@patch(publisher.create_sns_message_body)
def note_protocol(
    original: Any, message_context: Any, subscriber: Any, *args: Any, **kwargs: Any
) -> str:
    _protocol.set(subscriber["Protocol"])
    return original(message_context, subscriber, *args, **kwargs)


@patch(publisher.get_message_signature)
def sign(original: Any, *args: Any, **kwargs: Any) -> str:
    return "unsigned" if _protocol.get() == "sqs" else original(*args, **kwargs)
