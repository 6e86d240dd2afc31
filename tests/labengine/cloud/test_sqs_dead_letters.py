import json

import pytest
from botocore.exceptions import ClientError

from labkit.cafe.queues import attribute, fill, make_queue, receive


def pair(sqs, fifo=False, **dead_settings):
    """A queue that gives each message one try, its dead-letter queue, and that one's ARN."""
    suffix, kind = (".fifo", {"FifoQueue": True}) if fifo else ("", {})
    dead = make_queue(sqs, f"dead{suffix}", **kind, **dead_settings)
    arn = attribute(sqs, dead, "QueueArn")
    policy = {"deadLetterTargetArn": arn, "maxReceiveCount": 1}
    return make_queue(sqs, f"jobs{suffix}", RedrivePolicy=policy, **kind), dead, arn


def send_one(sqs, url):
    ids = {"MessageGroupId": "g", "MessageDeduplicationId": "d"} if url.endswith(".fifo") else {}
    return sqs.send_message(QueueUrl=url, MessageBody="job", **ids)["MessageId"]


def fail_all(lab, sqs, url):
    assert receive(sqs, url, most=10)
    lab.skip(30)
    assert receive(sqs, url) == []


def latest_task(sqs, arn):
    return sqs.list_message_move_tasks(SourceArn=arn)["Results"][0]


@pytest.mark.parametrize("fifo", [False, True])
def test_a_redriven_message_is_a_new_one_however_often_it_goes_round(lab, sqs, fifo):
    url, dead, arn = pair(sqs, fifo)
    ids = {send_one(sqs, url)}
    for _ in range(2):
        fail_all(lab, sqs, url)
        sqs.start_message_move_task(SourceArn=arn)
        ids |= {held.id for held in lab.peek(url)}
    [message] = receive(sqs, url)
    assert (len(ids), lab.peek(dead)) == (3, [])
    assert message["Attributes"]["ApproximateReceiveCount"] == "1"
    assert "DeadLetterQueueSourceArn" not in message["Attributes"]


def test_a_redrive_keeps_to_its_rate_in_lab_time_and_can_be_cancelled(lab, sqs):
    url, dead, arn = pair(sqs)
    fill(sqs, url, list("123456789"))
    fail_all(lab, sqs, url)
    task = sqs.start_message_move_task(SourceArn=arn, MaxNumberOfMessagesPerSecond=2)
    lab.skip(1)
    assert (len(lab.peek(url)), latest_task(sqs, arn)["Status"]) == (4, "RUNNING")
    sqs.cancel_message_move_task(TaskHandle=task["TaskHandle"])
    lab.skip(10)
    assert (len(lab.peek(dead)), latest_task(sqs, arn)["Status"]) == (5, "CANCELLED")
    sqs.start_message_move_task(SourceArn=arn)
    assert [held.body for held in lab.peek(url)] == list("123456789")
    assert latest_task(sqs, arn)["Status"] == "COMPLETED"


def test_a_redrive_fails_on_a_message_that_came_from_no_queue(lab, sqs):
    _, dead, arn = pair(sqs)
    send_one(sqs, dead)
    sqs.start_message_move_task(SourceArn=arn)
    assert latest_task(sqs, arn)["FailureReason"] == "CouldNotDetermineMessageSource"
    assert len(lab.peek(dead)) == 1


@pytest.mark.parametrize(("fifo", "expires"), [(False, 1000), (True, 1630)])
def test_only_a_fifo_dead_letter_starts_its_retention_again(lab, sqs, fifo, expires):
    url, dead, _ = pair(sqs, fifo, MessageRetentionPeriod=1000)
    send_one(sqs, url)
    lab.skip(600)
    fail_all(lab, sqs, url)
    lab.skip(hours=1)
    assert [event.time for event in lab.events("expired", on=dead)] == [expires]


def test_a_dead_letter_older_than_the_retention_expires_on_arrival(lab, sqs):
    url, dead, _ = pair(sqs, MessageRetentionPeriod=60)
    send_one(sqs, url)
    lab.skip(600)
    fill(sqs, dead, ["young"])
    fail_all(lab, sqs, url)
    assert [held.body for held in lab.peek(dead)] == ["young"]
    assert [event.time for event in lab.events("expired")] == [630]


@pytest.mark.parametrize(
    ("target", "count", "reason"),
    [
        ("{arn}-missing", 3, "does not exist"),
        ("{arn}.fifo", 3, "same type"),
        ("{url}", 3, "Invalid value for deadLetterTargetArn"),
        ("arn:aws:sqs:us-east-1:111122223333:dead", 3, "same account"),
        ("{arn}", 0, "from 1 to 1000"),
    ],
)
def test_a_bad_redrive_policy_is_refused_and_not_stored(sqs, target, count, reason):
    url, dead, arn = pair(sqs)
    make_queue(sqs, "dead.fifo", FifoQueue=True)
    before = attribute(sqs, url, "RedrivePolicy")
    policy = {"deadLetterTargetArn": target.format(arn=arn, url=dead), "maxReceiveCount": count}
    with pytest.raises(ClientError, match=reason):
        make_queue(sqs, "other", RedrivePolicy=policy)
    with pytest.raises(ClientError, match=reason):
        sqs.set_queue_attributes(QueueUrl=url, Attributes={"RedrivePolicy": json.dumps(policy)})
    assert attribute(sqs, url, "RedrivePolicy") == before


def test_a_message_stays_put_when_its_dead_letter_queue_is_deleted(lab, sqs):
    url, dead, _ = pair(sqs)
    send_one(sqs, url)
    receive(sqs, url)
    sqs.delete_queue(QueueUrl=dead)
    lab.skip(30)
    assert [message["Body"] for message in receive(sqs, url)] == ["job"]


def test_a_dead_letter_queue_chooses_its_sources(lab, sqs):
    def arn(name):
        return f"arn:aws:sqs:{lab.region}:{lab.account_id}:{name}"

    chosen = {"redrivePermission": "byQueue", "sourceQueueArns": [arn("orders")]}
    make_queue(sqs, "choosy", RedriveAllowPolicy=chosen)
    make_queue(sqs, "closed", RedriveAllowPolicy={"redrivePermission": "denyAll"})
    to_choosy = {"deadLetterTargetArn": arn("choosy"), "maxReceiveCount": 3}
    make_queue(sqs, "orders", RedrivePolicy=to_choosy)
    for policy in (to_choosy, to_choosy | {"deadLetterTargetArn": arn("closed")}):
        with pytest.raises(ClientError, match="RedriveAllowPolicy does not allow"):
            make_queue(sqs, "refunds", RedrivePolicy=policy)
    for policy in [
        *([], {"redrivePermission": "some"}, {"redrivePermission": "byQueue"}),
        chosen | {"redrivePermission": "allowAll"},
        chosen | {"sourceQueueArns": [arn(f"q{n}") for n in range(11)]},
    ]:
        with pytest.raises(ClientError, match="parameter RedriveAllowPolicy is invalid"):
            make_queue(sqs, "faulty", RedriveAllowPolicy=policy)
