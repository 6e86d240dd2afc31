"""Let the lab find the policy of a topic, and hold a new one to SNS's rules."""

import json
from typing import Any

from localstack.aws.api.sns import InvalidParameterException, NotFoundException
from localstack.services.sns.constants import VALID_POLICY_ACTIONS

from labengine.cloud import access, policy
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services.sns import attributes_in, store_of

QUOTAS = {"bytes": 30 * 1024, "statements": 100, "principals": 200}
ACTIONS = {
    f"sns:{name.lower()}"
    for name in (
        *VALID_POLICY_ACTIONS,
        *("GetDataProtectionPolicy", "PutDataProtectionPolicy", "ListTagsForResource"),
        *("TagResource", "UntagResource"),
    )
}


def topic_policy(call: Call) -> str | None:
    store = store_of(call.arn)
    topic = store.topics.get(call.arn) if store else None
    if topic is None and call.principal:
        raise NotFoundException("Topic does not exist")
    return topic["attributes"].get("Policy") if topic else None


@intercept("sns", "CreateTopic", "SetTopicAttributes")
def check_policy(call: Call, proceed: Proceed) -> Any:
    if text := attributes_in(call).get("Policy"):
        try:
            _check(text)
        except ValueError as error:
            raise InvalidParameterException(f"Invalid parameter: Policy: {error}") from None
    return proceed()


def _check(text: str) -> None:
    if excess := policy.excess(text, QUOTAS):
        raise ValueError(f"its {excess}")
    statements = policy.statements(text)
    if len({str(statement.get("Sid")) for statement in statements}) < len(statements):
        raise ValueError("Every policy statement must have a unique ID, which is its Sid")
    for statement in statements:
        for part in ("Principal", "Resource"):
            if not (statement.get(part) or statement.get(f"Not{part}")):
                raise ValueError(f"each statement needs a {part}")
        for action in policy.actions(statement):
            if action != "*" and action.lower() not in ACTIONS:
                raise ValueError(
                    f"Policy statement action out of service scope! A topic's policy "
                    f"can't name {action}. List each action, such as sns:Publish."
                )


@intercept("sns", "AddPermission", "RemovePermission")
def name_statements(call: Call, proceed: Proceed) -> Any:
    """LocalStack fails unless the statements are a list, and each has a Sid."""
    if text := topic_policy(call):
        named = [{"Sid": ""} | statement for statement in policy.statements(text)]
        attributes = store_of(call.arn).topics[call.arn]["attributes"]
        attributes["Policy"] = json.dumps(json.loads(text) | {"Statement": named})
    return proceed()


access.POLICIES["sns"] = topic_policy
