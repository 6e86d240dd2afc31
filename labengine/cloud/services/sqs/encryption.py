"""Make a queue depend on its KMS key, which LocalStack only stores the name of.

Nothing is encrypted. A message remembers its key, and a send or receive fails where AWS would.
"""

from typing import Any

from localstack.aws.api import CommonServiceException
from localstack.aws.api.kms import NotFoundException
from localstack.aws.api.sqs import InvalidAttributeName
from localstack.aws.protocol.serializer import SqsJsonResponseSerializer
from localstack.services.sqs.models import FifoQueue, SqsMessage, SqsQueue, StandardQueue
from localstack.services.sqs.provider import SqsProvider
from localstack.utils.patch import patch

from labengine.cloud import accounts
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services.sqs import queue_at, waiting_heaps

KEY, MANAGED = "KmsMasterKeyId", "SqsManagedSseEnabled"
AWS_OWN_KEY = "alias/aws/sqs"


@intercept("sqs", "CreateQueue", "SetQueueAttributes")
def allow_one_kind(call: Call, proceed: Proceed) -> Any:
    attributes = call.params.get("Attributes", {})
    managed = attributes.get(MANAGED, "").lower() == "true"
    if attributes.get(KEY):
        if managed:
            raise InvalidAttributeName("A queue uses either SSE-KMS or SSE-SQS, not both.")
        return proceed(Attributes=attributes | {MANAGED: "false"})
    if managed and call.arn:
        return proceed(Attributes=attributes | {KEY: ""})
    return proceed()


@intercept("sqs", "SendMessage", "SendMessageBatch")
def need_key_to_send(call: Call, proceed: Proceed) -> Any:
    queue = queue_at(call.arn)
    if key := queue.attributes.get(KEY):
        if call.principal and key.endswith(AWS_OWN_KEY):
            raise refusal("KmsAccessDenied", f"{call.actor} may not use the key {AWS_OWN_KEY}.")
        use(queue, key)
    return proceed()


@patch(SqsProvider._put_message)
def remember_key(original: Any, self: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
    message = original(self, queue, *args, **kwargs)
    message.kms_key = queue.attributes.get(KEY)
    return message


def need_key_to_receive(original: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
    with queue.mutex:
        keys = {heap[0].kms_key for heap in waiting_heaps(queue) if heap and not heap[0].deleted}
    for key in filter(None, keys):
        use(queue, key)
    return original(queue, *args, **kwargs)


def use(queue: Any, key: str) -> None:
    """SQS asks KMS for a data key, and then not again for the queue's reuse period."""
    if accounts.now() < queue.data_keys.get(key, 0):
        return
    if not key.endswith(AWS_OWN_KEY):
        check(queue, key)
    reuse = int(queue.attributes.get("KmsDataKeyReusePeriodSeconds", 300))
    queue.data_keys = queue.data_keys | {key: accounts.now() + reuse}


def check(queue: Any, key: str) -> None:
    from localstack.services.kms.provider import KmsProvider  # slow, and few queues need it

    try:
        found = KmsProvider._get_kms_key(
            queue.account_id, queue.region, key, any_key_state_allowed=True
        )
    except (NotFoundException, ValueError, KeyError):
        raise refusal("KmsNotFound", f"The key {key} does not exist.") from None
    if found.metadata["KeyState"] == "Disabled":
        raise refusal("KmsDisabled", f"The key {key} is disabled.")
    if found.metadata["KeyState"] != "Enabled":
        raise refusal("KmsInvalidState", f"The key {key} is {found.metadata['KeyState']}.")


def refusal(code: str, message: str) -> Exception:
    return CommonServiceException(code, message, sender_fault=True)


SqsMessage.kms_key = None
SqsQueue.data_keys = {}
for kind in (StandardQueue, FifoQueue):
    patch(kind.receive)(need_key_to_receive)
SqsJsonResponseSerializer.JSON_TO_QUERY_ERROR_CODES |= {
    "KmsAccessDenied": "KMS.AccessDeniedException",
    "KmsDisabled": "KMS.DisabledException",
    "KmsInvalidState": "KMS.InvalidStateException",
    "KmsNotFound": "KMS.NotFoundException",
}
