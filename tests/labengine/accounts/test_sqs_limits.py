"""The lab refuses what AWS refuses."""

import pytest
from botocore.exceptions import ClientError

from labkit.cafe.queues import fill, make_queue, receive


@pytest.mark.parametrize(
    ("name", "allowed", "refused"),
    [
        ("VisibilityTimeout", 43_200, 43_201),
        ("VisibilityTimeout", 0, "90.0"),
        ("DelaySeconds", 900, 901),
        ("MessageRetentionPeriod", 60, 59),
        ("MaximumMessageSize", 1_048_576, 1_048_577),
        ("ReceiveMessageWaitTimeSeconds", 20, 21),
        ("Policy", '{"Statement": []}', "{'Statement': []}"),
    ],
)
def test_attributes_out_of_range_are_refused(sqs, name, allowed, refused):
    url = make_queue(sqs, "fine", **{name: allowed})
    with pytest.raises(ClientError, match="InvalidAttributeValue"):
        make_queue(sqs, "not-fine", **{name: refused})
    with pytest.raises(ClientError, match="InvalidAttributeValue"):
        sqs.set_queue_attributes(QueueUrl=url, Attributes={name: str(refused)})


def test_a_send_with_eleven_attributes_or_too_long_a_delay_is_refused(sqs):
    url = make_queue(sqs, "q")
    eleven = {f"a{n}": {"DataType": "String", "StringValue": "x"} for n in range(11)}
    for extra in ({"MessageAttributes": eleven}, {"DelaySeconds": 901}):
        with pytest.raises(ClientError, match="InvalidParameterValue"):
            sqs.send_message(QueueUrl=url, MessageBody="x", **extra)


def test_an_invalid_body_in_a_batch_is_the_senders_fault(sqs):
    entries = [{"Id": "a", "MessageBody": "\x00"}]
    [failure] = sqs.send_message_batch(QueueUrl=make_queue(sqs, "q"), Entries=entries)["Failed"]
    assert failure["SenderFault"] is True


def test_extensions_end_twelve_hours_after_the_receive(lab, sqs):
    url = make_queue(sqs, "q", VisibilityTimeout=7200)
    fill(sqs, url, ["job"])
    this = {"QueueUrl": url, "ReceiptHandle": receive(sqs, url)[0]["ReceiptHandle"]}
    lab.skip(hours=1)
    sqs.change_message_visibility(**this, VisibilityTimeout=11 * 3600)
    with pytest.raises(ClientError, match="beyond the limit"):
        sqs.change_message_visibility(**this, VisibilityTimeout=11 * 3600 + 1)
