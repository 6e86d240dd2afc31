"""Scheduled rules fire on the account's clock. LocalStack looks once a real minute, turns a rate
into a cron line, and counts the days of the week from 0 where AWS counts from 1."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from crontab import CronTab
from localstack.services.events.models import ValidationException, events_stores
from localstack.services.events.rule import RuleService
from localstack.services.events.scheduler import JobScheduler
from localstack.services.events.utils import format_event
from localstack.utils.xray.trace_header import TraceHeader

from labengine.cloud import services, work
from labengine.cloud.calls import Call, Proceed, intercept

UNITS = {"minute": 60, "hour": 3600, "day": 86_400}


def delay_for(expression: str) -> Callable[[float], float | None]:
    """How long after a given moment the rule fires next, if ever."""
    if rate := re.fullmatch(r"rate\((\d+) (minute|hour|day)s?\)", expression):
        return lambda _: int(rate[1]) * UNITS[rate[2]]
    *date, weekday, year = expression.removeprefix("cron(").removesuffix(")").split()
    if len(date) != 4 or (date[2] == "?") == (weekday == "?"):
        raise ValueError("cron has six fields, with ? for one of day-of-month and day-of-week")
    weekday = re.sub(r"(?<!/)[1-7]", lambda day: str(int(day[0]) - 1), weekday)
    table = CronTab(" ".join([*date, weekday, year]))
    return lambda moment: table.next(datetime.fromtimestamp(round(moment, 3), UTC))


def send(rule: Any) -> None:
    """LocalStack's own sender drops a target's `Input` unless that is an object."""
    entry = {"Source": "aws.events", "DetailType": "Scheduled Event", "Resources": [rule.arn]}
    event = format_event(entry, rule.region, rule.account_id, "default")
    senders = services.require("events")._provider._target_sender_store
    for target_id in list(rule.targets):
        senders[f"{rule.arn}-{target_id}"].process_event(
            event.copy(), TraceHeader().ensure_root_exists()
        )


@intercept("events", "PutRule")
def start_schedule(call: Call, proceed: Proceed) -> Any:
    if not call.params.get("ScheduleExpression"):
        return proceed()
    try:
        delay = delay_for(call.params["ScheduleExpression"])
    except ValueError as error:
        raise ValidationException(f"Parameter ScheduleExpression is not valid: {error}") from None
    reply = proceed()
    account, region = call.account, call.context.region
    rules = events_stores[account.id][region].event_buses["default"].rules
    rule = rules[call.params["Name"]]

    def plan() -> None:
        if (seconds := delay(account.clock.now())) is not None:
            work.later(account, seconds, fire)

    def fire() -> None:
        if rules.get(rule.name) is rule:  # neither deleted nor replaced
            plan()
            if rule.state != "DISABLED":
                send(rule)

    plan()
    return reply


JobScheduler.start = lambda: None
RuleService.create_schedule_job = lambda *_: None
