"""Queue and topic policies are enforced, and accounts are kept apart."""

import json

import pytest
from botocore.exceptions import ClientError

from labkit.cafe.queues import attribute, make_queue
from labkit.lab import Account

ALLOW = {
    "Effect": "Allow",
    "Principal": {"Service": "sns.amazonaws.com"},
    "Action": "sqs:SendMessage",
    "Resource": "QUEUE",
}


def when(operator, key, value):
    return {"Condition": {operator: {key: value}}}


@pytest.mark.parametrize(
    ("statements", "delivered"),
    [
        ([], False),
        (ALLOW, True),
        ([ALLOW | {"Principal": "*", "Action": ["SQS:*"], "Resource": "*"}], True),
        ([ALLOW | {"Principal": {"AWS": "ACCOUNT"}}], False),
        ([ALLOW | {"Principal": {"Service": "s3.amazonaws.com"}}], False),
        ([ALLOW | {"Action": "sqs:ReceiveMessage"}], False),
        ([ALLOW | {"Resource": "QUEUE-other"}], False),
        ([ALLOW | when("ArnEquals", "aws:SourceArn", "TOPIC")], True),
        ([ALLOW | when("ArnLike", "AWS:SourceARN", "arn:aws:sns:*:ACCOUNT:up?oads")], True),
        ([ALLOW | when("ForAnyValue:StringEquals", "aws:SourceArn", ["x", "TOPIC"])], True),
        ([ALLOW | when("StringEquals", "aws:SourceArn", "arn:*")], False),
        ([ALLOW | when("StringEquals", "aws:SourceAccount", "ACCOUNT")], True),
        ([ALLOW | when("StringEquals", "aws:username", "x")], False),
        ([ALLOW | when("StringEqualsIfExists", "aws:username", "x")], True),
        ([ALLOW | when("Null", "aws:SourceArn", "false")], True),
        ([ALLOW, ALLOW | {"Effect": "Deny"}], False),
        (
            [ALLOW, ALLOW | {"Effect": "Deny"} | when("ArnNotEquals", "aws:SourceArn", "TOPIC")],
            True,
        ),
        ([ALLOW, ALLOW | {"Effect": "Deny"} | when("Bool", "aws:SecureTransport", False)], True),
    ],
)
def test_a_queues_policy_decides_whether_a_topic_may_send(lab, sqs, sns, statements, delivered):
    topic, url = sns.create_topic(Name="uploads")["TopicArn"], make_queue(sqs, "web")
    arn = attribute(sqs, url, "QueueArn")
    policy = json.dumps({"Statement": statements})
    policy = policy.replace("QUEUE", arn).replace("TOPIC", topic).replace("ACCOUNT", lab.account_id)
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": policy})
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn)
    sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=[{"Id": "a", "Message": "photo"}])
    assert [e.kind for e in lab.events("sent", "denied")] == ["sent" if delivered else "denied"]


def test_another_account_needs_the_owners_permission(lab, sqs, sns):
    url, topic = make_queue(sqs, "q"), sns.create_topic(Name="t")["TopicArn"]
    with Account() as stranger:
        theirs = stranger.client("sqs")
        with pytest.raises(ClientError, match="AuthorizationError"):
            stranger.client("sns").publish(TopicArn=topic, Message="hello")
        with pytest.raises(ClientError, match="AccessDenied"):
            theirs.send_message(QueueUrl=url, MessageBody="hello")
        ids = [stranger.account_id]
        sqs.add_permission(QueueUrl=url, Label="a", AWSAccountIds=ids, Actions=["SendMessage"])
        theirs.send_message(QueueUrl=url, MessageBody="hello")
        with pytest.raises(ClientError, match="AccessDenied"):
            theirs.receive_message(QueueUrl=url)
    assert len(lab.peek(url)) == 1


def test_a_deny_binds_the_owner_too(sqs):
    url = make_queue(sqs, "q", Policy={"Statement": ALLOW | DENY_EVERYONE})
    with pytest.raises(ClientError, match="explicit deny"):
        sqs.send_message(QueueUrl=url, MessageBody="hello")


DENY_EVERYONE = {"Effect": "Deny", "Principal": "*", "Resource": "*"}


def test_s3_needs_the_topics_permission_and_spells_keys_as_aws_does(lab, sqs, sns):
    s3, bucket = lab.client("s3"), f"photos-{lab.account_id}"
    s3.create_bucket(Bucket=bucket)
    topic = sns.create_topic(Name="uploads")["TopicArn"]
    rules = {"TopicConfigurations": [{"TopicArn": topic, "Events": ["s3:ObjectCreated:*"]}]}
    with pytest.raises(ClientError, match="Unable to validate"):
        s3.put_bucket_notification_configuration(Bucket=bucket, NotificationConfiguration=rules)

    anyone = {"Statement": ALLOW | {"Principal": "*", "Action": "*", "Resource": "*"}}
    sns.set_topic_attributes(
        TopicArn=topic, AttributeName="Policy", AttributeValue=json.dumps(anyone)
    )
    s3.put_bucket_notification_configuration(Bucket=bucket, NotificationConfiguration=rules)
    url = make_queue(sqs, "q", Policy=anyone)
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=attribute(sqs, url, "QueueArn"))
    s3.put_object(Bucket=bucket, Key="a b/c+d", Body=b"")
    [record] = json.loads(json.loads(lab.peek(url)[0].body)["Message"])["Records"]
    assert record["s3"]["object"]["key"] == "a+b/c%2Bd"


def test_a_bucket_is_private_and_goes_with_its_account(lab):
    s3, bucket = lab.client("s3"), f"shared-name-{lab.account_id}"
    with Account() as owner:
        owner.client("s3").create_bucket(Bucket=bucket)
        owner.client("s3").put_object(Bucket=bucket, Key="secret", Body=b"recipe")
        with pytest.raises(ClientError, match="AccessDenied"):
            s3.get_object(Bucket=bucket, Key="secret")
    s3.create_bucket(Bucket=bucket)
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 0
