"""Let the lab find the policy of a queue."""

from labengine.cloud import access
from labengine.cloud.services.sqs import queue_at

access.POLICIES["sqs"] = lambda call: queue_at(call.arn).attributes.get("Policy")
