"""Read and validate a delivery policy. LocalStack stores any text, and acts on none of it."""

import json
from collections.abc import Callable
from typing import Any

from localstack.aws.api.sns import InvalidParameterException

from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services.sns import attributes_in

DEFAULTS = {"minDelayTarget": 20, "maxDelayTarget": 20, "numRetries": 3}
PHASES = ("numNoDelayRetries", "numMinDelayRetries", "numMaxDelayRetries")
MOST_RETRIES, LONGEST = 100, 3600
CURVES: dict[str, Callable[[int, int, float], float]] = {
    "linear": lambda low, high, x: low + (high - low) * x,
    "arithmetic": lambda low, high, x: low + (high - low) * x**2,
    "geometric": lambda low, high, x: low * (high / low) ** x,
    "exponential": lambda low, high, x: low * (high / low) ** x,
}
"""The delay when the backoff phase is the fraction x through. AWS does not publish its formulas."""


def delays(retry_policy: dict[str, Any]) -> list[float]:
    """The wait before each retry. Raises ValueError for a policy that AWS refuses."""
    given = DEFAULTS | dict.fromkeys(PHASES, 0)
    given |= {name: value for name, value in retry_policy.items() if value is not None}
    low, high, retries, at_once, early, late = (int(given[n]) for n in (*DEFAULTS, *PHASES))
    curve = CURVES.get(str(given.get("backoffFunction", "linear")).lower())
    between = retries - at_once - early - late
    if curve is None:
        raise ValueError(f"backoffFunction must be one of {', '.join(CURVES)}")
    if not 1 <= low <= high <= LONGEST:
        raise ValueError(f"1 <= minDelayTarget <= maxDelayTarget <= {LONGEST} must hold")
    if retries > MOST_RETRIES or min(at_once, early, late, between) < 0:
        raise ValueError(f"numRetries must be 0 to {MOST_RETRIES}, and cover every phase's retries")
    backoff = [round(curve(low, high, n / max(1, between - 1))) for n in range(between)]
    waits: list[float] = [*[0] * at_once, *[low] * early, *backoff, *[high] * late]
    if sum(waits) > LONGEST:
        raise ValueError(f"the retries take {sum(waits)} s in all, and the limit is {LONGEST} s")
    return waits


def of_subscription(attributes: dict[str, str]) -> dict[str, Any]:
    return json.loads(attributes.get("DeliveryPolicy") or "{}").get("healthyRetryPolicy") or {}


def of_topic(attributes: dict[str, str]) -> dict[str, Any]:
    return json.loads(attributes.get("DeliveryPolicy") or "{}").get("http") or {}


def delays_for(subscriber: dict[str, str], topic_attributes: dict[str, str]) -> list[float]:
    topic = of_topic(topic_attributes)
    own = {} if topic.get("disableSubscriptionOverrides") else of_subscription(subscriber)
    return delays(own or topic.get("defaultHealthyRetryPolicy") or {})


@intercept("sns", "CreateTopic", "SetTopicAttributes", "Subscribe", "SetSubscriptionAttributes")
def check_delivery_policy(call: Call, proceed: Proceed) -> Any:
    given = attributes_in(call)
    try:
        delays_for(*(({}, given) if "Topic" in call.operation else (given, {})))
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InvalidParameterException(f"Invalid parameter: DeliveryPolicy: {error}") from None
    return proceed()
