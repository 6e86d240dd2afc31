import pytest
from botocore.exceptions import ClientError

from labkit.cafe.queues import attribute, fill, make_queue, receive


@pytest.fixture
def kms(lab):
    return lab.client("kms")


@pytest.fixture
def key(kms):
    return kms.create_key()["KeyMetadata"]["KeyId"]


def bodies(sqs, url):
    return [message["Body"] for message in receive(sqs, url, most=10)]


@pytest.mark.parametrize(
    "missing", ["alias/nothing", "11111111-2222-3333-4444-555555555555", "nonsense", "arn:aws:kms"]
)
def test_a_queue_whose_key_is_missing_takes_no_message(lab, sqs, missing):
    url = make_queue(sqs, "orders", KmsMasterKeyId=missing)
    with pytest.raises(sqs.exceptions.KmsNotFound):
        sqs.send_message(QueueUrl=url, MessageBody="latte")
    with pytest.raises(sqs.exceptions.KmsNotFound):
        fill(sqs, url, ["latte"])
    assert lab.peek(url) == []


def test_a_disabled_key_stops_sends_and_receives_after_the_reuse_period(lab, sqs, kms, key):
    url = make_queue(sqs, "orders", KmsMasterKeyId=key, KmsDataKeyReusePeriodSeconds=120)
    fill(sqs, url, ["latte"])
    kms.disable_key(KeyId=key)
    lab.skip(119)
    fill(sqs, url, ["mocha"])
    lab.skip(2)
    with pytest.raises(sqs.exceptions.KmsDisabled, match="KMS.DisabledException"):
        fill(sqs, url, ["tea"])
    with pytest.raises(sqs.exceptions.KmsDisabled):
        receive(sqs, url)
    kms.enable_key(KeyId=key)
    assert bodies(sqs, url) == ["latte", "mocha"]


def test_a_fifo_queue_needs_its_key_too(lab, sqs, kms, key):
    kms.create_alias(AliasName="alias/cafe", TargetKeyId=key)
    url = make_queue(sqs, "orders.fifo", FifoQueue=True, KmsMasterKeyId="alias/cafe")
    sqs.send_message(QueueUrl=url, MessageBody="a", MessageGroupId="g", MessageDeduplicationId="1")
    kms.schedule_key_deletion(KeyId=key, PendingWindowInDays=7)
    lab.skip(301)
    with pytest.raises(sqs.exceptions.KmsInvalidState):
        receive(sqs, url)


def test_a_message_needs_the_key_that_it_was_sent_under(lab, sqs, kms, key):
    url = make_queue(sqs, "orders")
    fill(sqs, url, ["before the key"])
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"KmsMasterKeyId": key})
    fill(sqs, url, ["under the key"])
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"KmsMasterKeyId": "alias/aws/sqs"})
    kms.disable_key(KeyId=key)
    lab.skip(301)
    assert receive(sqs, url)[0]["Body"] == "before the key"
    with pytest.raises(sqs.exceptions.KmsDisabled):
        receive(sqs, url)


def test_a_queue_has_one_kind_of_encryption_at_a_time(sqs, key):
    with pytest.raises(ClientError, match="not both"):
        make_queue(sqs, "both", KmsMasterKeyId=key, SqsManagedSseEnabled=True)
    url = make_queue(sqs, "orders", KmsMasterKeyId=key)
    assert make_queue(sqs, "orders", KmsMasterKeyId=key) == url
    assert attribute(sqs, url, "SqsManagedSseEnabled") == "false"
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"SqsManagedSseEnabled": "true"})
    assert attribute(sqs, url, "KmsMasterKeyId") == ""


def test_the_aws_managed_key_serves_the_owner_and_not_a_topic(sqs, sns):
    anyone = {"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}]}
    url = make_queue(sqs, "orders", KmsMasterKeyId="alias/aws/sqs", Policy=anyone)
    topic = sns.create_topic(Name="news")["TopicArn"]
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=attribute(sqs, url, "QueueArn"))
    sns.publish(TopicArn=topic, Message="from the topic")
    fill(sqs, url, ["from the owner"])
    assert bodies(sqs, url) == ["from the owner"]
