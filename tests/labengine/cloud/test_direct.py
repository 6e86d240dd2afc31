"""The short way to SQS and SNS must give what the long way does, and the server must hold up."""

import json
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, ReadTimeoutError

from labkit.cafe.queues import attribute, make_queue
from labkit.lab import Account

TEXT = "a+b=c & <d> 100% \"é\" '𝄞'\t\n"
ATTRIBUTES = {
    "text": {"DataType": "String", "StringValue": TEXT},
    "a.b": {"DataType": "Binary", "BinaryValue": bytes(range(256))},
}
OPEN = {"Statement": {"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}}


def through_the_gateway(lab, service):
    """Stock boto3, with a header that the short way leaves to LocalStack's gateway."""
    session = boto3.Session(*lab.credentials().values(), region_name=lab.region)
    client = session.client(service, endpoint_url=lab.endpoint, config=Config(proxies={}))
    client.meta.events.register(
        "before-sign", lambda request, **_: request.headers.add_header("Accept", "*/*; q=1")
    )
    return client


def outcome(call, **params):
    try:
        reply = call(**params)
    except ClientError as error:
        reply = error.response
    return reply | {"ResponseMetadata": reply["ResponseMetadata"]["HTTPStatusCode"]}


def test_both_ways_carry_the_same_message(lab):
    received = []
    for name, make in [("short", lab.client), ("long", lambda s: through_the_gateway(lab, s))]:
        sqs, sns = make("sqs"), make("sns")
        url, topic = make_queue(sqs, name, Policy=OPEN), sns.create_topic(Name=name)["TopicArn"]
        arn, raw = attribute(sqs, url, "QueueArn"), {"RawMessageDelivery": "true"}
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn, Attributes=raw)
        sqs.send_message(QueueUrl=url, MessageBody=TEXT * 9000, MessageAttributes=ATTRIBUTES)
        entry = {"Message": TEXT, "MessageAttributes": ATTRIBUTES}
        entries = [entry | {"Id": str(n), "Message": f"{n}{TEXT}"} for n in range(10)]
        sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=entries)
        everything = {"MaxNumberOfMessages": 10, "MessageAttributeNames": ["All"]}
        messages = sqs.receive_message(QueueUrl=url, **everything)["Messages"]
        received.append([m | {"MessageId": "", "ReceiptHandle": ""} for m in messages])
    assert received[0] == received[1]
    assert [m["Body"] for m in received[0]] == [TEXT * 9000, *(f"{n}{TEXT}" for n in range(9))]
    assert received[0][9]["MessageAttributes"] == ATTRIBUTES


def test_both_ways_give_the_same_replies_and_refusals(lab, sqs, sns):
    url = make_queue(sqs, "orders", Policy=OPEN)
    tags = [{"Key": "menu", "Value": "tea & <cake>"}]
    topic = sns.create_topic(Name="news", Attributes={"DisplayName": "<é&>"}, Tags=tags)["TopicArn"]
    arn = attribute(sqs, url, "QueueArn")
    subscription = sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn)["SubscriptionArn"]
    long_way = {sqs: through_the_gateway(lab, "sqs"), sns: through_the_gateway(lab, "sns")}
    for client, operation, params in [
        (sqs, "get_queue_attributes", {"QueueUrl": url, "AttributeNames": ["All"]}),
        (sqs, "list_queues", {}),
        (sqs, "list_queue_tags", {"QueueUrl": url}),
        (sqs, "receive_message", {"QueueUrl": url}),
        (sqs, "get_queue_url", {"QueueName": "absent"}),
        (sqs, "send_message", {"QueueUrl": url, "MessageBody": ""}),
        (sqs, "send_message_batch", {"QueueUrl": url, "Entries": []}),
        (sqs, "delete_message", {"QueueUrl": url, "ReceiptHandle": "stale"}),
        (sns, "get_topic_attributes", {"TopicArn": topic}),
        (sns, "get_subscription_attributes", {"SubscriptionArn": subscription}),
        (sns, "list_subscriptions", {}),
        (sns, "list_tags_for_resource", {"ResourceArn": topic}),
        (sns, "check_if_phone_number_is_opted_out", {"phoneNumber": "+15555550100"}),
        (sns, "publish", {"TopicArn": f"{topic}-absent", "Message": "x"}),
        (sns, "publish", {"TopicArn": topic, "Message": ""}),
        (sns, "publish_batch", {"TopicArn": topic, "PublishBatchRequestEntries": []}),
    ]:
        short, long = (outcome(getattr(c, operation), **params) for c in (client, long_way[client]))
        assert short == long, operation


def test_a_labs_client_keeps_its_read_timeout():
    with Account("running") as running:
        url = make_queue(running.client("sqs"), "orders")
        impatient = Config(read_timeout=0.05, retries={"total_max_attempts": 1})
        with pytest.raises(ReadTimeoutError):
            running.client("sqs", config=impatient).receive_message(
                QueueUrl=url, WaitTimeSeconds=20
            )


def raw_call(lab, operation, **params):
    body, key = json.dumps(params), lab.credentials()["AWS_ACCESS_KEY_ID"]
    return (
        f"POST / HTTP/1.1\r\nHost: {urlsplit(lab.endpoint).netloc}\r\n"
        f"Authorization: AWS4-HMAC-SHA256 Credential={key}/1/us-east-1/sqs/aws4_request, \r\n"
        f"X-Amz-Target: AmazonSQS.{operation}\r\nContent-Type: application/x-amz-json-1.0\r\n"
        f"Connection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


def connect(lab):
    return socket.create_connection(("127.0.0.1", urlsplit(lab.endpoint).port), timeout=60)


@pytest.mark.parametrize("sent", [b"hello\r\n\r\n", b"GET http://decoy/ HTTP/1.1\r\n\r\n"])
def test_what_is_not_a_plain_request_is_refused(lab, sent):
    with connect(lab) as link:
        link.sendall(sent)
        assert link.recv(100).startswith(b"HTTP/1.1 400 ")


def test_hundreds_of_long_polls_hold_up_nobody_and_each_gets_one_message():
    with Account("running") as running, ExitStack() as held:
        sqs = running.client("sqs")
        url = make_queue(sqs, "orders", VisibilityTimeout=600)
        links = [held.enter_context(connect(running)) for _ in range(200)]
        for link in links:
            link.sendall(raw_call(running, "ReceiveMessage", QueueUrl=url, WaitTimeSeconds=20))
        for first in range(0, len(links), 10):
            entries = [{"Id": str(n), "MessageBody": str(first + n)} for n in range(10)]
            sqs.send_message_batch(QueueUrl=url, Entries=entries)
        replies = [link.makefile("rb").read().partition(b"\r\n\r\n")[2] for link in links]
    bodies = [int(json.loads(reply)["Messages"][0]["Body"]) for reply in replies]
    assert sorted(bodies) == list(range(len(links)))


def test_whoever_looks_after_a_publish_finds_every_copy(sns):
    """The copies are delivered after the reply has gone, here to another account's queue."""
    with Account("stopped") as other:
        theirs, topic = other.client("sqs"), sns.create_topic(Name="orders")["TopicArn"]
        url = make_queue(theirs, "copies", Policy=OPEN)
        sns.set_topic_attributes(
            TopicArn=topic,
            AttributeName="Policy",
            AttributeValue=json.dumps(
                {"Statement": OPEN["Statement"] | {"Action": "sns:Subscribe"}}
            ),
        )
        arn = attribute(theirs, url, "QueueArn")
        other.client("sns").subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn)
        entries = [{"Id": str(n), "Message": "latte"} for n in range(10)]
        for round_ in range(1, 21):
            sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=entries)
            assert attribute(theirs, url, "ApproximateNumberOfMessages") == str(10 * round_)
