"""Enforce queue and topic policies, which LocalStack ignores, and keep accounts apart."""

import re
from collections.abc import Callable
from typing import Any

from localstack.aws.api import CommonServiceException

from labengine.cloud import accounts, policy
from labengine.cloud.calls import Call, Proceed

POLICIES: dict[str, Callable[[Call], str | None]] = {}
"""For a service with policies, how to find the one on the resource that a call names."""

ERROR_CODES = {"sns": "AuthorizationError"}
ALWAYS_THE_OWNERS = {"SetQueueAttributes", "SetTopicAttributes"}
NEVER_SHARED = {
    f"sqs:{name}"
    for name in (
        *("AddPermission", "RemovePermission", "SetQueueAttributes", "DeleteQueue"),
        *("TagQueue", "UntagQueue", "ListQueueTags"),
    )
}
"""What no policy can allow to another account."""
ARN_OWNER = re.compile(r"(?:arn:aws:[\w-]+:[^:]*:|(?=\d{12}:function:))(?!aws:)([^:]+):")
SENDS_SOURCE_OWNER = {"sns", "cloudwatch", "ses"}


def enforce(call: Call, proceed: Proceed) -> Any:
    """The owner needs no Allow. Another account or a service does, and a Deny beats everyone."""
    caller = call.context.account_id
    action = f"{call.service}:{call.operation.removesuffix('Batch')}"
    if call.arn and call.service in POLICIES:
        own = caller == call.arn.split(":")[4] and not call.principal
        housekeeping = call.context.is_internal_call and not call.principal and int(caller) == 0
        if housekeeping or (own and call.operation in ALWAYS_THE_OWNERS):
            return proceed()
        effect = policy.decide(POLICIES[call.service](call), action, call.arn, facts(call))
        if effect == "Deny":
            raise denied(call, action, call.arn, "with an explicit deny in a resource-based policy")
        if not own and (effect is None or action in NEVER_SHARED):
            raise denied(call, action, call.arn, "because no resource-based policy allows it")
    elif not call.context.is_internal_call or (caller == call.account.id and not call.principal):
        for name, value in call.params.items():
            names_resource = name.endswith(("Arn", "ARN", "Name", "Id", "Resource"))
            owner = ARN_OWNER.match(value) if names_resource and isinstance(value, str) else None
            if owner and owner[1] != caller:
                raise denied(call, action, value, "because it belongs to another account")
    return proceed()


def facts(call: Call) -> dict[str, str]:
    # The lab speaks plain HTTP on loopback, so a client says when it would not have used TLS.
    secure = "false" if "HTTP_X_LAB_WITHOUT_TLS" in call.context.request.environ else "true"
    known = {"aws:securetransport": secure, "aws:requestedregion": call.context.region}
    known["aws:resourceaccount"] = call.account.id
    known["aws:principalisawsservice"] = "true" if call.principal else "false"
    if not call.principal:
        known["aws:principalaccount"] = call.context.account_id
        known["aws:principalarn"] = f"arn:aws:iam::{call.context.account_id}:root"
        return known
    known["aws:principalservicename"] = f"{call.principal}.amazonaws.com"
    if source := call.context.internal_request_params.get("source_arn"):
        # A subscription's dead letters come in the name of its topic.
        known["aws:sourcearn"] = ":".join(source.split(":")[:6]) if ":sns:" in source else source
        known["aws:sourceaccount"] = source.split(":")[4] or _bucket_owner(source)
        if call.principal in SENDS_SOURCE_OWNER:
            known["aws:sourceowner"] = known["aws:sourceaccount"]
    return known


def _bucket_owner(arn: str) -> str:
    from localstack.services.s3.models import s3_stores

    return s3_stores._universal["global_bucket_map"].get(arn.rpartition(":")[2], "")


def denied(call: Call, action: str, resource: str, reason: str) -> Exception:
    who = f"{call.principal}.amazonaws.com" if call.principal else call.context.account_id
    if (owner := ARN_OWNER.match(resource)) and owner[1] not in accounts.BY_ID:
        reason += f". This lab has no account {owner[1]}: use an ARN that one of its calls returned"
    return CommonServiceException(
        ERROR_CODES.get(call.service, "AccessDenied"),
        f"{who} is not authorized to perform {action} on {resource} {reason}",
        status_code=403,
        sender_fault=True,
    )
