import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from labkit.cafe.queues import delete, make_queue, receive

HIGH_THROUGHPUT = {"DeduplicationScope": "messageGroup", "FifoThroughputLimit": "perMessageGroupId"}


def send(sqs, url, body, group="a"):
    sqs.send_message(
        QueueUrl=url, MessageBody=body, MessageGroupId=group, MessageDeduplicationId=body
    )


def bodies(messages):
    return [message["Body"] for message in messages]


def hide(sqs, url, message, seconds):
    sqs.change_message_visibility(
        QueueUrl=url, ReceiptHandle=message["ReceiptHandle"], VisibilityTimeout=seconds
    )


def test_releasing_a_later_message_does_not_let_it_pass_one_in_flight(sqs):
    url = make_queue(sqs, "q.fifo", FifoQueue=True)
    for body in "123":
        send(sqs, url, body)
    first, second = receive(sqs, url, most=2)
    hide(sqs, url, second, 0)
    assert receive(sqs, url) == []
    delete(sqs, url, first)
    assert bodies(receive(sqs, url, most=10)) == ["2", "3"]


@pytest.mark.parametrize(
    ("hidden_for", "skip", "offered"),
    [
        ({"A": 0}, 0, "A"),
        ({"B": 0}, 0, ""),
        ({"A": 0, "B": 0}, 0, "AB"),
        ({"A": 0, "C": 0}, 0, "A"),
        ({"C": 0, "B": 0, "A": 0}, 0, "ABCD"),
        ({"A": 100}, 30, ""),
        ({"B": 100}, 30, "A"),
        ({"C": 100}, 30, "AB"),
        ({"A": 100}, 100, "ABCD"),
    ],
)
def test_a_message_in_flight_blocks_only_the_later_ones(lab, sqs, hidden_for, skip, offered):
    url = make_queue(sqs, "q.fifo", FifoQueue=True)
    for body in "ABCD":
        send(sqs, url, body)
    held = {message["Body"]: message for message in receive(sqs, url, most=3)}
    for body, seconds in hidden_for.items():
        hide(sqs, url, held[body], seconds)
    lab.skip(skip)
    assert bodies(receive(sqs, url, most=10)) == list(offered)
    assert receive(sqs, url, most=10) == []


def test_a_message_received_again_blocks_those_that_then_time_out(lab, sqs):
    url = make_queue(sqs, "q.fifo", FifoQueue=True)
    for body in "ABC":
        send(sqs, url, body)
    hide(sqs, url, receive(sqs, url, most=3)[0], 0)
    lab.skip(10)
    [again] = receive(sqs, url, most=10)
    lab.skip(20)
    assert receive(sqs, url, most=10) == []
    delete(sqs, url, again)
    assert bodies(receive(sqs, url, most=10)) == ["B", "C"]


def test_a_group_that_once_expired_still_goes_to_one_consumer(lab, sqs):
    url = make_queue(sqs, "q.fifo", FifoQueue=True, MessageRetentionPeriod=60)
    send(sqs, url, "old")
    lab.skip(61)
    for body in "12":
        send(sqs, url, body)
    assert bodies(receive(sqs, url) + receive(sqs, url)) == ["1"]


def test_a_fifo_handle_stays_expired_after_someone_else_receives(lab, sqs):
    url = make_queue(sqs, "q.fifo", FifoQueue=True)
    send(sqs, url, "1")
    [old] = receive(sqs, url)
    lab.skip(30)
    [new] = receive(sqs, url)
    with pytest.raises(ClientError, match="has expired"):
        delete(sqs, url, old)
    delete(sqs, url, new)
    assert lab.peek(url) == []


@pytest.mark.parametrize(("settings", "kept"), [({}, ["a"]), (HIGH_THROUGHPUT, ["a", "b"])])
def test_deduplication_spans_the_queue_or_one_group(lab, sqs, settings, kept):
    url = make_queue(sqs, "q.fifo", FifoQueue=True, **settings)
    for group in "abab":
        send(sqs, url, "same", group)
    assert [held.group for held in lab.peek(url)] == kept


@pytest.mark.parametrize(("settings", "other_group_passes"), [({}, False), (HIGH_THROUGHPUT, True)])
def test_the_301st_send_in_a_second_is_throttled(lab, settings, other_group_passes):
    sqs = lab.client("sqs", config=Config(retries={"max_attempts": 0}))
    url = make_queue(sqs, "q.fifo", FifoQueue=True, **settings)
    for number in range(300):
        send(sqs, url, str(number))
    for group in "a" if other_group_passes else "ab":
        with pytest.raises(ClientError, match="ThrottlingException"):
            send(sqs, url, "one more", group)
    if other_group_passes:
        send(sqs, url, "elsewhere", "b")
    assert bodies(receive(sqs, url)) == ["0"]
    lab.skip(1)
    send(sqs, url, "later")
    assert len(lab.peek(url)) == 301 + other_group_passes


def test_a_quiet_tenant_is_served_once_a_noisy_one_has_thirty_in_flight(lab, sqs):
    url = make_queue(sqs, "q")
    entries = [{"Id": str(n), "MessageBody": "noisy", "MessageGroupId": "big"} for n in range(10)]
    for _ in range(5):
        sqs.send_message_batch(QueueUrl=url, Entries=entries)
    sqs.send_message(QueueUrl=url, MessageBody="quiet", MessageGroupId="small")
    order = [body for _ in range(6) for body in bodies(receive(sqs, url, most=10))]
    assert order == ["noisy"] * 30 + ["quiet"] + ["noisy"] * 20


def attempt(sqs, url, name):
    reply = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=2, ReceiveRequestAttemptId=name)
    return reply.get("Messages", [])


def test_a_repeated_attempt_gets_the_same_messages_and_restarts_their_timeout(lab, sqs):
    url = make_queue(sqs, "q.fifo", FifoQueue=True)
    for body in "ABC":
        send(sqs, url, body)
    first = attempt(sqs, url, "one")
    assert (bodies(first), attempt(sqs, url, "another")) == (["A", "B"], [])
    for _ in range(2):
        lab.skip(20)
        assert attempt(sqs, url, "one") == first
    assert [(held.receives, held.hidden_for) for held in lab.peek(url)[:2]] == [(1, 30), (1, 30)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda lab, sqs, url, message: lab.skip(300),
        lambda lab, sqs, url, message: delete(sqs, url, message),
        lambda lab, sqs, url, message: hide(sqs, url, message, 900),
    ],
)
def test_an_attempt_is_not_repeated_after_five_minutes_or_a_change(lab, sqs, spoil):
    url = make_queue(sqs, "q.fifo", FifoQueue=True, VisibilityTimeout=600)
    for body in "AB":
        send(sqs, url, body)
    spoil(lab, sqs, url, attempt(sqs, url, "one")[0])
    assert attempt(sqs, url, "one") == []
