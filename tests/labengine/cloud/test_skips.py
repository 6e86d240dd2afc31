"""One long skip equals many short ones, on every clock and for every timer."""

import json
import random
from collections import defaultdict
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from labkit.cafe.endpoint import Endpoint
from labkit.cafe.functions import deploy, handler, role
from labkit.cafe.queues import attribute, fill, make_queue, receive
from labkit.cafe.routing import rule_target
from labkit.lab import Account

SPAN = 5000
VISIBLE = "ApproximateNumberOfMessagesVisible"


def skip_through(lab, stops):
    for start, end in pairwise([0, *sorted(stops), SPAN]):
        lab.skip(end - start)


def dead_letters(sqs, name, receives):
    arn = attribute(sqs, make_queue(sqs, name), "QueueArn")
    return {"deadLetterTargetArn": arn, "maxReceiveCount": receives}


def behind_a_queue(lab, name, source, *, visibility, **mapping):
    sqs = lab.client("sqs")
    policy = dead_letters(sqs, f"{name}-failed", 3)
    url = make_queue(sqs, name, VisibilityTimeout=visibility, RedrivePolicy=policy)
    deploy(lab, f"{name}-worker", source, Timeout=visibility)
    lab.client("lambda").create_event_source_mapping(
        FunctionName=f"{name}-worker", EventSourceArn=attribute(sqs, url, "QueueArn"), **mapping
    )
    return url


def start_every_timer(lab, endpoint, draw):
    """Each wait is minutes long, so that the real time which a running clock adds is small."""
    sqs, sns, events = lab.client("sqs"), lab.client("sns"), lab.client("events")

    def minutes(most):
        return 60 * draw.randint(2, most)

    failing = behind_a_queue(lab, "failing", handler("raise ValueError"), visibility=minutes(9))
    window = {"MaximumBatchingWindowInSeconds": minutes(5)}
    slow = behind_a_queue(lab, "slow", handler("time.sleep(200)"), visibility=900, **window)
    deploy(lab, "retried", handler("raise ValueError"))

    topic = sns.create_topic(Name="news")["TopicArn"]
    retries = {"numRetries": 3, "minDelayTarget": minutes(4), "maxDelayTarget": 600}
    endpoint.subscribe(sns, topic, DeliveryPolicy=json.dumps({"healthyRetryPolicy": retries}))
    endpoint.handler = lambda *_: 503

    send = {"QueueUrl": make_queue(sqs, "after-wait"), "MessageBody": "waited"}
    task = {"Resource": "arn:aws:states:::sqs:sendMessage", "Parameters": send, "End": True}
    states = {"Wait": {"Type": "Wait", "Seconds": minutes(30), "Next": "Send"}}
    states["Send"] = {"Type": "Task", **task}
    definition = json.dumps({"StartAt": "Wait", "States": states})
    flows = lab.client("stepfunctions")
    flow = flows.create_state_machine(name="flow", definition=definition, roleArn=role(lab))

    s3, bucket, firehose = lab.client("s3"), f"archive-{lab.account_id}", lab.client("firehose")
    s3.create_bucket(Bucket=bucket)
    destination = {"BucketARN": f"arn:aws:s3:::{bucket}", "RoleARN": role(lab)}
    destination["BufferingHints"] = {"IntervalInSeconds": minutes(15), "SizeInMBs": 5}
    firehose.create_delivery_stream(
        DeliveryStreamName="archive", ExtendedS3DestinationConfiguration=destination
    )
    short_lived = make_queue(sqs, "short-lived", DelaySeconds=300, MessageRetentionPeriod=1800)
    ticks, cloudwatch = rule_target(lab, "ticks"), lab.client("cloudwatch")
    cloudwatch.list_metrics()

    began = lab.now()
    events.put_rule(Name="tick", ScheduleExpression=f"rate({draw.choice([15, 25, 30])} minutes)")
    events.put_targets(Rule="tick", Targets=[{"Id": "1", "Arn": ticks, "Input": '"tick"'}])
    cloudwatch.put_metric_alarm(
        **{"AlarmName": "waiting", "Namespace": "AWS/SQS", "MetricName": VISIBLE},
        **{"Statistic": "Maximum", "Period": 60, "EvaluationPeriods": 3, "Threshold": 0},
        Dimensions=[{"Name": "QueueName", "Value": "short-lived"}],
        ComparisonOperator="GreaterThanThreshold",
        TreatMissingData="notBreaching",
    )
    firehose.put_record(DeliveryStreamName="archive", Record={"Data": b"record"})
    flows.start_execution(stateMachineArn=flow["stateMachineArn"])
    sns.publish(TopicArn=topic, Message="hello")
    lab.client("lambda").invoke(FunctionName="retried", InvocationType="Event")
    for url in (short_lived, slow, failing):
        fill(sqs, url, ["job"])
    return began


def history(clock, seed, stops):
    """When each kind of thing happened to each resource."""
    with Account(clock) as lab, Endpoint() as endpoint:
        began = start_every_timer(lab, endpoint, random.Random(seed))
        skip_through(lab, stops)
        times = defaultdict(list)
        for event in lab.events():
            if event.kind not in ("call", "empty", "delivered"):
                times[event.resource, event.kind].append(event.time - began)
        alarms = lab.client("cloudwatch").describe_alarm_history(ScanBy="TimestampAscending")
        for item in alarms["AlarmHistoryItems"]:
            moment = item["Timestamp"].timestamp() - lab.epoch - began
            times["alarm", item["HistorySummary"].split()[-1]].append(moment)
        listed = lab.client("s3").list_objects_v2(Bucket=f"archive-{lab.account_id}")
        times["archive", "objects"] = [0] * listed["KeyCount"]
        return dict(times)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.deep) for seed in range(1, 10))]
)
def test_every_timer_goes_off_alike_however_time_is_skipped(seed):
    stops = random.Random(seed).sample(range(SPAN), 100)
    expected = history("stopped", seed, stops)
    assert len(expected["failing", "received"]) == 3
    for happening in [
        *(("failing", "dead-lettered"), ("slow", "deleted"), ("retried", "invoked")),
        *(("webhook", "dropped"), ("after-wait", "sent"), ("ticks", "sent")),
        *(("short-lived", "expired"), ("alarm", "ALARM"), ("archive", "objects")),
    ]:
        assert expected.get(happening), happening

    for clock in ("stopped", "simulated"):
        assert history(clock, seed, []) == expected
    for some_stops in ([], stops):
        times = history("running", seed, some_stops)
        assert times.keys() == expected.keys()
        for key, moments in expected.items():
            # Set-up takes real time, and a running clock does not start on the minute.
            assert times[key] == pytest.approx(moments, abs=110), key


def test_a_skip_straight_after_a_send_stops_at_each_of_a_mappings_retries():
    with Account("running") as lab:
        url = behind_a_queue(lab, "jobs", handler("raise ValueError"), visibility=600)
        for _ in range(3):
            fill(lab.client("sqs"), url, ["poison"])
            lab.skip(hours=1)
            assert lab.peek(url) == []
        assert len(lab.events("received")) == 9


def queue_history(fifo, retention, messages, stops):
    """Each message is sent, and then held for some seconds or, if that is negative, delayed."""
    with Account("stopped") as lab:
        sqs, kind = lab.client("sqs"), {"FifoQueue": True} if fifo else {}
        url = make_queue(sqs, "q.fifo" if fifo else "q", MessageRetentionPeriod=retention, **kind)
        for number, (group, seconds) in enumerate(messages):
            extra = {"MessageGroupId": group, "MessageDeduplicationId": str(number)}
            extra = extra if fifo else {"DelaySeconds": max(0, -seconds)}
            sqs.send_message(QueueUrl=url, MessageBody=str(number), **extra)
            sqs.receive_message(QueueUrl=url, VisibilityTimeout=abs(seconds))
            lab.skip(1)
        skip_through(lab, stops)
        changes = sorted((e.time, e.label, e.kind) for e in lab.events("visible", "expired"))
        return changes, [message["Body"] for message in receive(sqs, url, most=10)]


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    fifo=st.booleans(),
    retention=st.integers(60, 900) | st.just(2 * SPAN),
    messages=st.lists(st.tuples(st.sampled_from("abc"), st.integers(-900, 900)), max_size=6),
    stops=st.lists(st.integers(0, 900), min_size=1, max_size=8),
)
@example(fifo=False, retention=60, messages=[("a", -900)], stops=[100])
@example(fifo=True, retention=2 * SPAN, messages=[("a", 90), ("b", 10)], stops=[50])
def test_a_queues_timers_go_off_alike_however_time_is_skipped(fifo, retention, messages, stops):
    short = queue_history(fifo, retention, messages, stops)
    assert queue_history(fifo, retention, messages, []) == short
