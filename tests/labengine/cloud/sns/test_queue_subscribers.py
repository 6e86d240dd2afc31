"""Deliveries to queues."""

import base64
import json

import pytest
import urllib3
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from labkit.cafe.queues import make_queue, receive
from labkit.cafe.topics import admit_topic, subscribed_queue


def test_a_copy_for_a_deleted_queue_goes_to_the_dead_letter_queue(lab, sns, sqs, topic):
    spare = make_queue(sqs, "undelivered")
    redrive = json.dumps({"deadLetterTargetArn": admit_topic(sqs, spare, topic)})
    url, _ = subscribed_queue(sns, sqs, topic, "billing", RedrivePolicy=redrive)
    sqs.delete_queue(QueueUrl=url)
    sns.publish(TopicArn=topic, Message="order 7")
    assert [held.label for held in lab.peek(spare)] == ["order 7"]
    assert [event.kind for event in lab.events(on=url) if event.message] == [
        "undelivered",
        "dead-lettered",
    ]


def test_a_trace_header_reaches_the_queue(sns, sqs, topic):
    url, _ = subscribed_queue(sns, sqs, topic, "billing")
    trace = "Root=1-5759e988-bd862e3fe1be46a994272793;Sampled=1"

    def add_header(request, **_):
        request.headers["X-Amzn-Trace-Id"] = trace

    sns.publish(TopicArn=topic, Message="untraced")
    sns.meta.events.register("before-sign", add_header)
    sns.publish(TopicArn=topic, Message="alone")
    sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=[{"Id": "1", "Message": "batch"}])
    traces = [message["Attributes"].get("AWSTraceHeader") for message in receive(sqs, url, most=3)]
    assert traces == [None, trace, trace]


@pytest.mark.parametrize(("version", "digest"), [("1", hashes.SHA1()), ("2", hashes.SHA256())])
def test_an_envelope_in_a_queue_is_signed(lab, sns, sqs, topic, version, digest):
    sns.set_topic_attributes(
        TopicArn=topic, AttributeName="SignatureVersion", AttributeValue=version
    )
    urls = [subscribed_queue(sns, sqs, topic, name)[0] for name in ("billing", "kitchen")]
    sns.publish(TopicArn=topic, Message="café")
    for url in urls:
        envelope = json.loads(lab.peek(url)[0].body)
        certificate = urllib3.request("GET", envelope["SigningCertURL"]).data
        fields = ("Message", "MessageId", "Timestamp", "TopicArn", "Type")
        signed = "".join(f"{name}\n{envelope[name]}\n" for name in fields).encode()
        key = x509.load_pem_x509_certificate(certificate).public_key()
        key.verify(base64.b64decode(envelope["Signature"]), signed, padding.PKCS1v15(), digest)
        assert envelope["SignatureVersion"] == version
