"""Remember what LocalStack works out afresh for every message."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import Any

from localstack.services.sqs import models, provider, utils
from localstack.services.sqs.models import SqsQueue
from localstack.utils.patch import patch

from labengine.cloud.ids import new_id


def copy_for_receiver(message: dict[str, Any]) -> dict[str, Any]:
    """A receive changes only the top two levels of its copy, and a deep copy is slow."""
    return {key: dict(v) if isinstance(v, dict) else v for key, v in message.items()}


models.copy = SimpleNamespace(deepcopy=copy_for_receiver)
utils.long_uid = new_id
utils.parse_arn = lru_cache(maxsize=256)(utils.parse_arn)
provider.parse_queue_url = lru_cache(maxsize=256)(provider.parse_queue_url)

SqsQueue.arn = cached_property(SqsQueue.arn.fget)
SqsQueue.arn.__set_name__(SqsQueue, "arn")


@patch(provider.check_message_content)
def check_characters(original: Callable[[str], None], body: str) -> None:
    if not (body.isascii() and body.isprintable()):  # far quicker than LocalStack's pattern
        original(body)
