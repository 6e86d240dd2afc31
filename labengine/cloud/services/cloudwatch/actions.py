"""Change an alarm's state at lab time, and carry out its actions in CloudWatch's own name, so that
a topic's policy applies and a failed action does not undo the change."""

from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any

from botocore.exceptions import ClientError
from localstack.aws.api import ServiceException
from localstack.aws.api.cloudwatch import ResourceNotFound
from localstack.aws.connect import connect_to
from localstack.services.cloudwatch import provider_v2
from localstack.services.cloudwatch.models import cloudwatch_stores

from labengine.cloud import accounts, calls
from labengine.cloud.services import require

ACTIONS = {
    "OK": "OKActions",
    "ALARM": "AlarmActions",
    "INSUFFICIENT_DATA": "InsufficientDataActions",
}


def lab_time() -> datetime:
    return datetime.fromtimestamp(accounts.now(), UTC)


def find_alarm(call: calls.Call) -> Any:
    """LocalStack's holder of the alarm that a call names, or None."""
    account_id, region = call.account.id, call.context.region
    arn = f"arn:aws:cloudwatch:{region}:{account_id}:alarm:{call.params['AlarmName']}"
    return cloudwatch_stores[account_id][region].alarms.get(arn)


def change_state(held: Any, state: str, reason: str) -> None:
    alarm, before = held.alarm, dict(held.alarm)
    if state == before["StateValue"]:
        return
    provider = require("cloudwatch")._provider
    where = SimpleNamespace(account_id=held.account_id, region=held.region)
    alarm["StateUpdatedTimestamp"] = lab_time()  # which the history entry takes
    provider._update_state(where, held, state, reason)
    alarm["StateUpdatedTimestamp"] = alarm["StateTransitionedTimestamp"] = lab_time()
    provider._evaluate_composite_alarms(where, held)
    for target in alarm[ACTIONS[state]] if alarm["ActionsEnabled"] else []:
        try:
            _act(held, before, target)
        except (ServiceException, ClientError):
            failure = {"AlarmName": alarm["AlarmName"], "HistoryItemType": "Action"}
            failure |= {"HistorySummary": f"Failed to execute action {target}"}
            history = cloudwatch_stores[held.account_id][held.region].histories
            history.append(failure | {"Timestamp": lab_time()})


def _act(held: Any, before: dict[str, Any], target: str) -> None:
    alarm = held.alarm
    if target.startswith("arn:aws:sns:"):
        subject = f'{alarm["StateValue"]}: "{alarm["AlarmName"]}" in {held.region}'[:100]
        message = provider_v2.create_message_response_update_state_sns(held, before["StateValue"])
        params = {"TopicArn": target, "Subject": subject, "Message": message}
        calls.invoke("sns", "Publish", params, source_arn=alarm["AlarmArn"])
    elif target.startswith("arn:aws:lambda:"):
        old = (before[name] for name in ("StateValue", "StateReason", "StateUpdatedTimestamp"))
        payload = provider_v2.create_message_response_update_state_lambda(held, *old)
        functions = connect_to(region_name=held.region, aws_access_key_id=held.account_id).lambda_
        functions.invoke(FunctionName=target, InvocationType="Event", Payload=payload)


@calls.intercept("cloudwatch", "SetAlarmState")
def set_by_hand(call: calls.Call, proceed: calls.Proceed) -> Any:
    if call.params["StateValue"] not in ACTIONS:
        return proceed()  # for LocalStack to refuse
    if (held := find_alarm(call)) is None:
        raise ResourceNotFound()
    change_state(held, call.params["StateValue"], call.params["StateReason"])
    held.disturbed = accounts.now()
    return {}
