"""Let the lab find the policy of a topic."""

from typing import Any

from localstack.aws.api.sns import InvalidParameterException, NotFoundException

from labengine.cloud import access, policy
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services.sns import attributes_in, store_of


def topic_policy(call: Call) -> str | None:
    store = store_of(call.arn)
    topic = store.topics.get(call.arn) if store else None
    if topic is None and call.principal:
        raise NotFoundException("Topic does not exist")
    return topic["attributes"].get("Policy") if topic else None


@intercept("sns", "CreateTopic", "SetTopicAttributes")
def check_policy(call: Call, proceed: Proceed) -> Any:
    try:
        policy.statements(attributes_in(call).get("Policy") or "{}")
    except ValueError as error:
        raise InvalidParameterException(f"Invalid parameter: Policy: {error}") from None
    return proceed()


access.POLICIES["sns"] = topic_policy
