"""SNS refuses what AWS refuses."""

import json

import pytest
from botocore.exceptions import ClientError

from labkit.cafe.queues import make_queue

INVALID = r"\(InvalidParameter\)"
PUBLISH = {"Effect": "Allow", "Principal": "*", "Action": "SNS:Publish", "Resource": "*"}


def test_a_faulty_message_is_refused_alone_and_in_a_batch(lab, sns, topic):
    sns.publish(TopicArn=topic, Message="fine", Subject="é" * 100, MessageGroupId="g" * 128)
    number = {"n": {"DataType": "Number", "StringValue": "five"}}
    for fields, error in [
        *(({"Subject": text}, INVALID) for text in ("x" * 101, "two\nlines", "tab\t", "")),
        *(({"MessageGroupId": text}, INVALID) for text in ("g" * 129, "table 4")),
        ({"MessageDeduplicationId": "1"}, INVALID),
        ({"Message": ""}, INVALID),
        ({"Message": "[]", "MessageStructure": "json"}, INVALID),
        ({"MessageAttributes": number}, "ParameterValueInvalid"),
    ]:
        message = {"Message": "hello"} | fields
        with pytest.raises(ClientError, match=error):
            sns.publish(TopicArn=topic, **message)
        with pytest.raises(ClientError, match=error):
            sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=[{"Id": "1", **message}])
    with pytest.raises(ClientError, match="EmptyBatchRequest"):
        sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=[])
    with pytest.raises(ClientError, match="at most 1600"):
        sns.publish(PhoneNumber="+15555550100", Message="x" * 1601)
    assert len(lab.events("published")) == 1


def test_faulty_topic_attributes_are_refused(sns, topic):
    policies = [
        [PUBLISH | {"Action": "sns:*"}],
        [PUBLISH | {"Action": ["sns:Publish", "sqs:SendMessage"]}],
        [PUBLISH | {"Sid": "same"}] * 2,
        [PUBLISH] * 2,
        [PUBLISH | {"Sid": f"s{n}"} for n in range(101)],
        [PUBLISH | {"Sid": "x" * 30 * 1024}],
        [{"Effect": "Allow", "Action": "sns:Publish", "Resource": topic}],
    ]
    for name, value in [
        *(("Policy", json.dumps({"Statement": statements})) for statements in policies),
        ("DisplayName", "x" * 101),
        ("SignatureVersion", "3"),
        ("ContentBasedDeduplication", "true"),
        ("FilterPolicy", "{}"),
    ]:
        with pytest.raises(ClientError, match=INVALID):
            sns.set_topic_attributes(TopicArn=topic, AttributeName=name, AttributeValue=value)
        with pytest.raises(ClientError, match=INVALID):
            sns.create_topic(Name="other", Attributes={name: value})


def test_the_default_policy_can_be_added_to_and_set_again(sns, topic):
    policy = json.loads(sns.get_topic_attributes(TopicArn=topic)["Attributes"]["Policy"])
    policy["Statement"].append(PUBLISH)
    text = json.dumps(policy)
    sns.set_topic_attributes(TopicArn=topic, AttributeName="Policy", AttributeValue=text)
    sns.add_permission(TopicArn=topic, Label="a", AWSAccountId=["1" * 12], ActionName=["Publish"])
    policy = json.loads(sns.get_topic_attributes(TopicArn=topic)["Attributes"]["Policy"])
    assert len(policy["Statement"]) == 3


def test_a_faulty_subscription_is_refused(lab, sns, sqs, topic):
    stream = f"arn:aws:firehose:{lab.region}:{lab.account_id}:deliverystream/archive"
    for protocol, endpoint, attributes in [
        ("sqs", make_queue(sqs, "q"), {}),
        ("sqs", topic, {}),
        ("sqs", "arn:aws:sqs:us-east-1:1234:q", {}),
        ("lambda", "worker", {}),
        ("email", "nobody", {}),
        ("email", "owner@example.com", {"RawMessageDelivery": "true"}),
        ("email", "owner@example.com", {"RedrivePolicy": "[]"}),
        ("firehose", stream, {}),
    ]:
        with pytest.raises(ClientError, match=INVALID):
            sns.subscribe(
                TopicArn=topic, Protocol=protocol, Endpoint=endpoint, Attributes=attributes
            )
    assert sns.list_subscriptions()["Subscriptions"] == []


def test_a_malformed_subscription_arn_is_not_taken_for_an_unknown_one(sns, topic):
    change = {"AttributeName": "RawMessageDelivery", "AttributeValue": "true"}
    for arn, error in [("pending confirmation", INVALID), (topic, INVALID), (f"{topic}:1", "NotF")]:
        with pytest.raises(ClientError, match=error):
            sns.get_subscription_attributes(SubscriptionArn=arn)
        with pytest.raises(ClientError, match=error):
            sns.set_subscription_attributes(SubscriptionArn=arn, **change)
