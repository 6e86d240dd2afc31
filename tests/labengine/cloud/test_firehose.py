import pytest
from botocore.exceptions import ClientError

from labkit.cafe.functions import role


def test_a_topics_messages_are_gathered_into_one_object_an_interval(lab, sns):
    s3, bucket = lab.client("s3"), f"archive-{lab.account_id}"
    s3.create_bucket(Bucket=bucket)
    stream = lab.client("firehose").create_delivery_stream(
        DeliveryStreamName="archive",
        ExtendedS3DestinationConfiguration={
            "BucketARN": f"arn:aws:s3:::{bucket}",
            "RoleARN": role(lab),
            "BufferingHints": {"IntervalInSeconds": 60, "SizeInMBs": 5},
        },
    )["DeliveryStreamARN"]
    topic = sns.create_topic(Name="orders")["TopicArn"]
    settings = {"SubscriptionRoleArn": role(lab), "RawMessageDelivery": "true"}
    sns.subscribe(TopicArn=topic, Protocol="firehose", Endpoint=stream, Attributes=settings)

    def objects():
        keys = [item["Key"] for item in s3.list_objects_v2(Bucket=bucket).get("Contents", [])]
        return [s3.get_object(Bucket=bucket, Key=key)["Body"].read().split() for key in keys]

    for text in ("a ", "b ", "c "):
        sns.publish(TopicArn=topic, Message=text)
        lab.skip(40)
    assert objects() == [[b"a", b"b"]]
    lab.skip(20)
    assert objects() == [[b"a", b"b"], [b"c"]]


def test_a_stream_from_kinesis_is_refused_at_once(lab):
    arn = f"arn:aws:kinesis:{lab.region}:{lab.account_id}:stream/s"
    source = {"KinesisStreamARN": arn, "RoleARN": role(lab)}
    with pytest.raises(ClientError, match="The lab delivers direct puts to S3"):
        lab.client("firehose").create_delivery_stream(
            DeliveryStreamName="archive", KinesisStreamSourceConfiguration=source
        )
