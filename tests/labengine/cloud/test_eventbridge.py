import json
import time
from datetime import datetime

import pytest
from botocore.exceptions import ClientError

from labkit.cafe.functions import allow, deploy, handler, printed
from labkit.cafe.queues import attribute, make_queue
from labkit.cafe.routing import documents, rule_target

LARGE = json.dumps({"detail": {"total": [{"numeric": [">", 50]}]}})


@pytest.fixture
def events(lab):
    return lab.client("events")


def rule(events, target, dead_letters=None, **settings):
    arn = events.put_rule(Name="rule", **settings)["RuleArn"]
    extra = {"DeadLetterConfig": {"Arn": dead_letters}} if dead_letters else {}
    events.put_targets(Rule="rule", Targets=[{"Id": "1", "Arn": target, **extra}])
    return arn


def place(events, total, **entry):
    order = {"Source": "cafe", "DetailType": "order", "Detail": json.dumps({"total": total})}
    events.put_events(Entries=[order | entry])


def test_a_rule_delivers_what_matches_in_order_with_the_labs_time(lab, events):
    rule(events, rule_target(lab, "large"), EventPattern=LARGE)
    lab.skip(days=2)
    for total in (70, 10, 60):
        place(events, total)
    arrived = documents(lab, "large")
    assert [event["detail"]["total"] for event in arrived] == [70, 60]
    assert datetime.fromisoformat(arrived[0]["time"]).timestamp() == lab.epoch + 2 * 86_400


def test_a_disabled_rule_delivers_nothing(lab, events):
    rule(events, rule_target(lab, "large"), EventPattern=LARGE, State="DISABLED")
    place(events, 70)
    assert lab.peek("large") == []


def test_a_refused_event_is_traced_and_goes_to_the_targets_dead_letter_queue(lab, events, sqs):
    closed = attribute(sqs, make_queue(sqs, "closed"), "QueueArn")
    rule(events, closed, rule_target(lab, "failed"), EventPattern=LARGE)
    place(events, 70)
    assert [event.resource for event in lab.events("denied")] == ["closed"]
    assert [event["detail"] for event in documents(lab, "failed")] == [{"total": 70}]


def test_a_rule_invokes_a_function(lab, events):
    function = deploy(lab, "hear", handler("print(event['detail']['total'])"))
    allow(lab, function, rule(events, function, EventPattern=LARGE))
    place(events, 70)
    assert printed(lab, "hear") == ["70"]


def test_a_rate_fires_on_the_labs_clock_while_the_rule_is_enabled(lab, events):
    lab.skip(10)
    rule(events, rule_target(lab, "ticks"), ScheduleExpression="rate(90 minutes)")
    lab.skip(hours=3)
    events.disable_rule(Name="rule")
    lab.skip(hours=3)
    assert [event.time for event in lab.events("sent")] == [5410, 10_810]


@pytest.mark.parametrize("constant", ["close the till", {}])
def test_a_schedule_can_send_a_constant(lab, events, constant):
    events.put_rule(Name="rule", ScheduleExpression="rate(1 hour)")
    target = {"Id": "1", "Arn": rule_target(lab, "ticks"), "Input": json.dumps(constant)}
    events.put_targets(Rule="rule", Targets=[target])
    lab.skip(hours=1)
    assert documents(lab, "ticks") == [constant]


def test_a_replaced_schedule_stops_firing(lab, events):
    rule(events, rule_target(lab, "ticks"), ScheduleExpression="rate(1 minute)")
    events.put_rule(Name="rule", ScheduleExpression="rate(1 hour)")
    lab.skip(hours=1)
    assert [event.time for event in lab.events("sent")] == [3600]


@pytest.mark.parametrize("day", ["2", "MON"])
def test_cron_counts_the_days_of_the_week_as_aws_does(lab, events, day):
    rule(events, rule_target(lab, "ticks"), ScheduleExpression=f"cron(30 6 ? * {day} *)")
    lab.skip(days=14)
    times = (lab.epoch + event.time for event in lab.events("sent"))
    assert [time.strftime("%a %H:%M", time.gmtime(t)) for t in times] == ["Mon 06:30"] * 2


@pytest.mark.parametrize("schedule", ["cron(0 6 * * *)", "cron(0 6 * * * *)", "rate(0 minutes)"])
def test_a_schedule_that_aws_refuses_is_refused(events, schedule):
    with pytest.raises(ClientError, match="ScheduleExpression is not valid"):
        events.put_rule(Name="rule", ScheduleExpression=schedule)


def test_events_cannot_be_put_on_another_accounts_bus(events):
    with pytest.raises(ClientError, match="AccessDenied"):
        place(events, 1, EventBusName="arn:aws:events:us-east-1:123456789012:event-bus/default")


def test_a_target_that_the_lab_lacks_is_refused_at_once(events):
    with pytest.raises(ClientError, match="The lab does not have targets such as"):
        rule(events, "arn:aws:kinesis:us-east-1:123456789012:stream/s", EventPattern=LARGE)
