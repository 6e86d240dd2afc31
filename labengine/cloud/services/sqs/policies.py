"""Let the lab find the policy of a queue, and hold a new one to SQS's quotas."""

from typing import Any

from localstack.services.sqs.exceptions import InvalidAttributeValue

from labengine.cloud import access, policy
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services.sqs import queue_at
from labengine.cloud.services.sqs.limits import over_limit

QUOTAS = {"bytes": 8192, "statements": 20, "conditions": 10, "actions": 7, "principals": 50}


@intercept("sqs", "CreateQueue", "SetQueueAttributes")
def check_policy(call: Call, proceed: Proceed) -> Any:
    if text := call.params.get("Attributes", {}).get("Policy"):
        try:
            excess = policy.excess(text, QUOTAS)
        except ValueError as error:
            raise InvalidAttributeValue(
                f"Invalid value for the parameter Policy: {error}"
            ) from None
        if excess.startswith("principals"):
            raise InvalidAttributeValue(f"Invalid value for the parameter Policy: {excess}")
        if excess:
            raise over_limit(f"Submitted policy is over a limit. Its {excess}.")
    return proceed()


access.POLICIES["sqs"] = lambda call: queue_at(call.arn).attributes.get("Policy")
