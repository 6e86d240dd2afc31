import json

import pytest
from botocore.exceptions import ClientError

from labkit.cafe.queues import attribute, delete, fill, make_queue, receive
from labkit.lab import Account

VISIBLE, AGE = "ApproximateNumberOfMessagesVisible", "ApproximateAgeOfOldestMessage"


@pytest.fixture
def cloudwatch(lab):
    return lab.client("cloudwatch")


@pytest.fixture
def by_minute(lab, cloudwatch):
    def read(name, queue="q"):
        span = {"StartTime": lab.epoch, "EndTime": lab.epoch + 3600, "Period": 60}
        reply = cloudwatch.get_metric_statistics(**of(name, queue), **span, Statistics=["Sum"])
        return [p["Sum"] for p in sorted(reply["Datapoints"], key=lambda p: p["Timestamp"])]

    return read


@pytest.fixture
def changes(lab, cloudwatch):
    """Each change of state so far: its minute, and the new state."""

    def read():
        return [
            ((item["Timestamp"].timestamp() - lab.epoch) / 60, item["HistorySummary"].split()[-1])
            for item in cloudwatch.describe_alarm_history()["AlarmHistoryItems"]
        ]

    return read


def of(name, queue="q"):
    dimensions = [{"Name": "QueueName", "Value": queue}]
    return {"Namespace": "AWS/SQS", "MetricName": name, "Dimensions": dimensions}


def put_alarm(cloudwatch, metric, **settings):
    usual = {"Statistic": "Maximum", "Period": 60, "EvaluationPeriods": 1, "Threshold": 0}
    usual |= {"AlarmName": "alarm", "ComparisonOperator": "GreaterThanThreshold"}
    cloudwatch.put_metric_alarm(**metric, **usual | settings)


def test_queue_metrics_follow_each_minute_even_within_one_skip(lab, sqs, by_minute):
    url = make_queue(sqs, "q", VisibilityTimeout=90, MessageRetentionPeriod=250)
    receive(sqs, url)
    fill(sqs, url, list("abc"))
    fill(sqs, make_queue(sqs, "q-too"), ["elsewhere"])
    sqs.send_message(QueueUrl=url, MessageBody="d", DelaySeconds=130)
    delete(sqs, url, receive(sqs, url, most=2)[0])
    lab.skip(minutes=5.5)
    assert by_minute(VISIBLE) == [1, 2, 3, 3, 0]
    assert by_minute("ApproximateNumberOfMessagesNotVisible") == [1, 0, 0, 0, 0]
    assert by_minute("ApproximateNumberOfMessagesDelayed") == [1, 1, 0, 0, 0]
    assert by_minute(AGE) == [60, 120, 180, 240, 0]
    counts = ("MessagesSent", "MessagesReceived", "MessagesDeleted", "EmptyReceives")
    assert [by_minute(f"NumberOf{name}")[:2] for name in counts] == [[4, 0], [2, 0], [1, 0], [1, 0]]


def test_a_dead_letter_shows_in_depth_and_age_but_not_as_sent(lab, sqs, by_minute):
    arn = attribute(sqs, make_queue(sqs, "dead"), "QueueArn")
    url = make_queue(sqs, "q", RedrivePolicy={"deadLetterTargetArn": arn, "maxReceiveCount": 4})
    fill(sqs, url, ["poison"])
    for _ in range(5):
        receive(sqs, url)
        lab.skip(minutes=1)
    assert by_minute(AGE) == [60, 120, 0, 0, 0]  # passed over from its third receive
    assert [by_minute(name, "dead")[-1] for name in (VISIBLE, AGE)] == [1, 60]
    assert sum(by_minute("NumberOfMessagesSent", "dead")) == 0


def test_an_alarm_changes_at_the_right_minutes_of_a_fortnights_skip(lab, sqs, cloudwatch, changes):
    url = make_queue(sqs, "q")
    put_alarm(cloudwatch, of(AGE), Threshold=86_400, EvaluationPeriods=3)
    lab.skip(hours=1)
    fill(sqs, url, ["forgotten"])
    lab.skip(days=14)
    assert changes() == [(1, "OK"), (60 + 1440 + 3, "ALARM"), (60 + 4 * 1440 + 1, "OK")]


def test_an_alarm_counts_m_of_its_last_n_datapoints(lab, cloudwatch, changes):
    metric = {"Namespace": "Cafe", "MetricName": "Load"}
    put_alarm(cloudwatch, metric, Threshold=5, EvaluationPeriods=3, DatapointsToAlarm=2)
    for value in (0, 9, 0, 0, 9, 0, 9, 0):
        cloudwatch.put_metric_data(
            Namespace="Cafe", MetricData=[{"MetricName": "Load", "Value": value}]
        )
        lab.skip(minutes=1)
    lab.skip(hours=1)
    assert changes() == [(1, "OK"), (7, "ALARM"), (8, "OK"), (13, "INSUFFICIENT_DATA")]


def test_an_alarm_publishes_once_at_the_minute_that_it_fires(lab, sqs, sns, cloudwatch):
    topic = sns.create_topic(Name="alerts")["TopicArn"]
    allow = {"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage", "Resource": "*"}
    pager = make_queue(sqs, "pager", Policy={"Statement": [allow]})
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=attribute(sqs, pager, "QueueArn"))
    fill(sqs, make_queue(sqs, "q"), ["waiting"])
    for _ in range(2):  # an update keeps the state
        put_alarm(
            cloudwatch, of(VISIBLE), EvaluationPeriods=2, AlarmActions=[topic + "-gone", topic]
        )
        lab.skip(hours=1)
    [page] = lab.peek(pager)
    assert json.loads(json.loads(page.body)["Message"])["NewStateValue"] == "ALARM"
    assert [(e.time, e.actor) for e in lab.events("published")] == [(120, "CloudWatch")]
    assert page.label == "ALARM: alarm"


def test_a_state_set_by_hand_lasts_until_the_next_minute(lab, sqs, cloudwatch, changes):
    make_queue(sqs, "q")
    put_alarm(cloudwatch, of(VISIBLE))
    lab.skip(minutes=60.5)
    cloudwatch.set_alarm_state(AlarmName="alarm", StateValue="ALARM", StateReason="a drill")
    lab.skip(hours=1)
    assert changes() == [(1, "OK"), (60.5, "ALARM"), (61, "OK")]


def test_an_alarm_that_the_lab_cannot_evaluate_is_refused(cloudwatch):
    with pytest.raises(ClientError, match="NotInTheLab"):
        put_alarm(cloudwatch, of(VISIBLE), ExtendedStatistic="p99")


def test_an_alarm_also_follows_skips_on_a_running_clock():
    with Account("running") as lab:
        sqs, cloudwatch = lab.client("sqs"), lab.client("cloudwatch")
        fill(sqs, make_queue(sqs, "q"), ["waiting"])
        put_alarm(cloudwatch, of(VISIBLE), EvaluationPeriods=30)
        lab.skip(minutes=31)
        assert cloudwatch.describe_alarms()["MetricAlarms"][0]["StateValue"] == "ALARM"
