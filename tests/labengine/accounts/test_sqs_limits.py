"""The lab refuses what AWS refuses."""

import json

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
        ("SqsManagedSseEnabled", "false", "no"),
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


def code_of(call, **params):
    with pytest.raises(ClientError) as caught:
        call(**params)
    return caught.value.response["Error"]["Code"].removeprefix("AWS.SimpleQueueService.")


def test_faulty_message_attributes_are_refused(sqs):
    message = {"QueueUrl": make_queue(sqs, "q"), "MessageBody": "x"}
    text = {"DataType": "String", "StringValue": "x"}
    fine = {"a.b": text | {"StringListValues": []}}
    fine["n"] = {"DataType": "Number.float", "StringValue": "-1.5e3"}
    sqs.send_message(**message, MessageAttributes=fine)
    for name, attribute, code in [
        ("a", {"DataType": "String", "StringListValues": ["x"]}, "UnsupportedOperation"),
        ("a", {"DataType": "Binary", "BinaryListValues": [b"x"]}, "UnsupportedOperation"),
        ("a..b", text, "InvalidParameterValue"),
        ("a", text | {"DataType": "Number"}, "InvalidParameterValue"),
        ("a", text | {"DataType": "Binary"}, "InvalidParameterValue"),
        ("a", text | {"DataType": "StringList"}, "InvalidParameterValue"),
        ("a", {"DataType": "String.json"}, "InvalidParameterValue"),
        ("a", {"DataType": "String.json", "StringValue": "\x00"}, "InvalidParameterValue"),
    ]:
        assert code_of(sqs.send_message, **message, MessageAttributes={name: attribute}) == code
    system = {"MessageSystemAttributes": {"SenderId": text}}
    assert code_of(sqs.send_message, **message, **system) == "InvalidParameterValue"


def test_counts_and_names_out_of_range_are_refused(sqs):
    url = make_queue(sqs, "q")
    for most in (-1, 0, 11):
        params = {"QueueUrl": url, "MaxNumberOfMessages": most}
        assert code_of(sqs.receive_message, **params) == "InvalidParameterValue"
    sqs.list_queues(MaxResults=1000)
    assert code_of(sqs.list_queues, MaxResults=1001) == "InvalidParameterValue"
    assert code_of(sqs.create_queue, QueueName="q\n") == "InvalidParameterValue"
    for ids, code in [(["é"], "InvalidBatchEntryId"), (["a", "a"], "BatchEntryIdsNotDistinct")]:
        entries = [{"Id": name, "MessageBody": "x"} for name in ids]
        assert code_of(sqs.send_message_batch, QueueUrl=url, Entries=entries) == code
    grant = {"QueueUrl": url, "AWSAccountIds": ["1" * 12], "Actions": ["SendMessage"]}
    assert code_of(sqs.add_permission, **grant, Label="my label") == "InvalidParameterValue"


def test_throughput_for_each_group_needs_deduplication_for_each_group(sqs):
    queue = {"QueueUrl": make_queue(sqs, "q.fifo", FifoQueue=True)}
    per_group = {"FifoThroughputLimit": "perMessageGroupId"}
    for attributes in (per_group, {"DeduplicationScope": "group"}):
        code = code_of(sqs.set_queue_attributes, **queue, Attributes=attributes)
        assert code == "InvalidAttributeValue"
    sqs.set_queue_attributes(**queue, Attributes={"DeduplicationScope": "messageGroup"})
    sqs.set_queue_attributes(**queue, Attributes=per_group)


ALLOW = {"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage", "Resource": "*"}
SHORTEST = len(json.dumps({"Statement": [ALLOW | {"Sid": ""}]}))


@pytest.mark.parametrize(
    ("most", "statements"),
    [
        (8192, lambda n: [ALLOW | {"Sid": "x" * (n - SHORTEST)}]),
        (20, lambda n: [ALLOW] * n),
        (7, lambda n: [ALLOW | {"Action": ["sqs:SendMessage"] * n}]),
        (10, lambda n: [ALLOW | {"Condition": {"Null": {f"k{k}": "true" for k in range(n)}}}]),
        (50, lambda n: [ALLOW | {"Principal": {"AWS": ["1" * 12] * n}}]),
    ],
)
def test_a_policy_over_a_quota_is_refused(sqs, most, statements):
    make_queue(sqs, "fine", Policy={"Statement": statements(most)})
    with pytest.raises(ClientError, match=f"number {most + 1}, and at most {most}"):
        make_queue(sqs, "not-fine", Policy={"Statement": statements(most + 1)})


def test_a_failed_entry_says_whose_fault_it_is(lab, sqs):
    url = make_queue(sqs, "q", MaximumMessageSize=1024)
    lab.fault("failed-entry", containing="unlucky")
    bodies = ["x" * 1025, "\x00", "unlucky", "fine"]
    entries = [{"Id": str(n), "MessageBody": body} for n, body in enumerate(bodies)]
    failed = sqs.send_message_batch(QueueUrl=url, Entries=entries)["Failed"]
    held = {"Id": "1", "ReceiptHandle": receive(sqs, url)[0]["ReceiptHandle"]}
    lab.fault("failed-entry")
    entries = [held, {"Id": "2", "ReceiptHandle": "nonsense"}]
    failed += sqs.delete_message_batch(QueueUrl=url, Entries=entries)["Failed"]
    entries = [held | {"VisibilityTimeout": 43_201}]
    failed += sqs.change_message_visibility_batch(QueueUrl=url, Entries=entries)["Failed"]
    assert [(failure["Code"], failure["SenderFault"]) for failure in failed] == [
        ("InvalidParameterValue", True),
        ("InvalidMessageContents", True),
        ("InternalError", False),
        ("InternalError", False),
        ("ReceiptHandleIsInvalid", True),
        ("InvalidParameterValue", True),
    ]


def test_extensions_end_twelve_hours_after_the_receive(lab, sqs):
    url = make_queue(sqs, "q", VisibilityTimeout=7200)
    fill(sqs, url, ["job"])
    this = {"QueueUrl": url, "ReceiptHandle": receive(sqs, url)[0]["ReceiptHandle"]}
    lab.skip(hours=1)
    sqs.change_message_visibility(**this, VisibilityTimeout=11 * 3600)
    with pytest.raises(ClientError, match="beyond the limit"):
        sqs.change_message_visibility(**this, VisibilityTimeout=11 * 3600 + 1)
