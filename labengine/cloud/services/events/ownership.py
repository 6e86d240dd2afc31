"""A bus and its rules serve one account, and go when that account does."""

from typing import Any

from localstack.services.events.models import events_stores

from labengine.cloud import access, accounts, services
from labengine.cloud.calls import Call, Proceed, intercept

TARGETS = ("sqs", "sns", "lambda", "states", "firehose", "logs", "events")


@intercept("events", "PutTargets")
def check_targets(call: Call, proceed: Proceed) -> Any:
    for arn in (target["Arn"] for target in call.params["Targets"]):
        if not arn.startswith(tuple(f"arn:aws:{service}:" for service in TARGETS)):
            raise services.missing(f"targets such as {arn}")
    return proceed()


@intercept("events", "PutEvents")
def check_buses(call: Call, proceed: Proceed) -> Any:
    for bus in (entry.get("EventBusName", "") for entry in call.params["Entries"]):
        if (owner := access.ARN_OWNER.match(bus)) and owner[1] != call.account.id:
            raise access.denied(call, "events:PutEvents", bus, "because it is another account's")
    return proceed()


def forget_rules(account: accounts.AccountState) -> None:
    if account.id in events_stores:
        for held in vars(services.require("events")._provider).values():
            for arn in [arn for arn in list(held) if f":{account.id}:" in arn]:
                del held[arn]


accounts.CLEANUPS.append(forget_rules)
