"""Evaluate alarms on the account's clock, each minute, over exactly their evaluation periods.

An alarm is looked at only while something that could change it lies within its range, so a long
skip passes over the quiet minutes.
"""

import math
import threading
from functools import partial
from typing import Any

from localstack.services.cloudwatch.alarm_scheduler import COMPARISON_OPS, AlarmScheduler
from localstack.services.cloudwatch.models import LocalStackMetricAlarm, cloudwatch_stores
from localstack.services.cloudwatch.provider_v2 import ValidationException

from labengine.cloud import accounts
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.clock import TOLERANCE
from labengine.cloud.services import missing
from labengine.cloud.services.cloudwatch.actions import change_state, find_alarm, lab_time
from labengine.cloud.services.cloudwatch.database import Metric
from labengine.cloud.services.sqs.metrics import AGE

EXTRA_PERIODS = 2
"""How much further back CloudWatch looks, to make up for missing datapoints."""
REQUIRED = ("Namespace", "MetricName", "Statistic", "Period", "Threshold")
STATE = ("StateValue", "StateReason", "StateUpdatedTimestamp", "StateTransitionedTimestamp")
_planning = threading.Lock()


@intercept("cloudwatch", "PutMetricAlarm")
def put_alarm(call: Call, proceed: Proceed) -> Any:
    _check(call.params)
    earlier = find_alarm(call)
    reply = proceed(Period=10)  # LocalStack does not know that 20 is allowed
    held = find_alarm(call)
    held.alarm["Period"] = call.params["Period"]
    times = ("AlarmConfigurationUpdatedTimestamp", *STATE[2:])
    held.alarm |= dict.fromkeys(times, lab_time())
    if earlier:
        held.alarm |= {name: earlier.alarm[name] for name in STATE}
    held.looked = held.disturbed = accounts.now()
    return reply


def _check(alarm: dict[str, Any]) -> None:
    if "Metrics" in alarm or "ExtendedStatistic" in alarm:
        raise missing("alarms on metric math or percentiles")
    for name in (*REQUIRED, "EvaluationPeriods", "ComparisonOperator"):
        if name not in alarm:
            raise ValidationException(f"{name} must not be null")
    if alarm["ComparisonOperator"] not in COMPARISON_OPS:
        raise ValidationException(f"ComparisonOperator must be one of {list(COMPARISON_OPS)}")
    if alarm.get("DatapointsToAlarm", 1) > alarm["EvaluationPeriods"]:
        raise ValidationException("DatapointsToAlarm must not exceed EvaluationPeriods")
    if alarm["Period"] % 60 and alarm["Period"] not in (10, 20, 30):
        raise ValidationException("Period must be 10, 20, 30 or a multiple of 60")
    if not 0 < alarm["Period"] * alarm["EvaluationPeriods"] <= 604_800:
        raise ValidationException("Metrics cannot be checked across more than a week")
    if alarm["Period"] < 3600 and alarm["Period"] * alarm["EvaluationPeriods"] > 86_400:
        raise ValidationException("Periods under an hour cannot be checked across more than a day")
    for action in ("AlarmActions", "OKActions", "InsufficientDataActions"):
        for target in alarm.get(action, []):
            if not target.startswith("arn:") or target.startswith("arn:aws:sqs:"):
                raise ValidationException(f"Invalid action: {target}")


def state_for(alarm: dict[str, Any], values: list[float | None]) -> str:
    """The state after these datapoints, newest first, with None for a missing one."""
    periods = alarm["EvaluationPeriods"]
    needed, treat = alarm.get("DatapointsToAlarm", periods), alarm.get("TreatMissingData")
    breaches = COMPARISON_OPS[alarm["ComparisonOperator"]]
    real = [breaches(value, alarm["Threshold"]) for value in values if value is not None][:periods]
    if sum(real) + (periods - len(real)) * (treat == "breaching") >= needed:
        return "ALARM"
    if treat in ("breaching", "notBreaching") or not all(real):
        return "OK"
    if treat == "ignore":
        return alarm["StateValue"]
    if not real:
        return "INSUFFICIENT_DATA"
    breaching_for_long = any(value is not None for value in values[needed - 1 :])
    return "ALARM" if breaching_for_long else alarm["StateValue"]


def _look(account: accounts.AccountState, held: Any, moment: int) -> None:
    if held.next_look != moment or held not in _alarms(account):
        return
    alarm, period = held.alarm, held.alarm["Period"]
    start = moment - (alarm["EvaluationPeriods"] + EXTRA_PERIODS) * period
    metric = Metric.named(held.account_id, held.region, alarm)
    found = metric.statistic(alarm["Statistic"], start, moment, period, alarm.get("Unit"))
    values = [found.get(time) for time in reversed(range(start, moment, period))]
    recent = [float(value) for value in found.values()][-alarm["EvaluationPeriods"] :]
    reason = f"Threshold Crossed: the latest datapoints were {recent}"
    reason += f", against the threshold ({float(alarm['Threshold'])})."
    change_state(held, state_for(alarm, values), reason if recent else "No datapoints arrived.")
    held.looked, held.next_look = moment, math.inf
    _plan(account, held)


def _turning_points(held: Any) -> list[float]:
    """Moments, past or foreseen, from which the alarm's datapoints may judge differently."""
    alarm = held.alarm
    metric = Metric.named(held.account_id, held.region, alarm)
    if (queue := metric.queue()) is None:
        return [held.disturbed, *(sample.time for sample in metric.stored())]
    with queue.mutex:
        moments = [held.disturbed, queue.meter.changed, queue.due]
        if metric.name == AGE:
            summed = alarm["Period"] / 60 if alarm["Statistic"] == "Sum" else 1
            moments.append(queue.meter.oldest() + alarm["Threshold"] / summed - 1)
    return moments


def _plan(account: accounts.AccountState, held: Any) -> None:
    period = held.alarm["Period"]
    step, reach = min(60, period), (held.alarm["EvaluationPeriods"] + EXTRA_PERIODS + 1) * period
    soonest = min((m for m in _turning_points(held) if m + reach > held.looked), default=math.inf)
    if soonest == math.inf:
        return
    moment = int(max(soonest, held.looked, account.clock.now() - step / 2) + TOLERANCE)
    moment += step - moment % step
    with _planning:
        if moment < held.next_look:
            held.next_look = moment
            account.at(moment, partial(_look, account, held, moment))


def _alarms(account: accounts.AccountState) -> list[Any]:
    stores = list(cloudwatch_stores.get(account.id, {}).values())
    everything = (held for store in stores for held in list(store.alarms.values()))
    return [held for held in everything if hasattr(held, "looked")]


def plan_all(account: accounts.AccountState) -> None:
    for held in _alarms(account):
        _plan(account, held)


LocalStackMetricAlarm.next_look = math.inf
AlarmScheduler.start = AlarmScheduler.schedule_metric_alarm = lambda *_: None
accounts.SWEEPS.append(plan_all)
