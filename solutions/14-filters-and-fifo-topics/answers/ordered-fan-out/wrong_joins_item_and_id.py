# anomaly: Never delivered
import hashlib
import json


def connect_tills(sns, queue_arns):
    topic = sns.create_topic(
        Name="prices.fifo",
        Attributes={
            "FifoTopic": "true",
            "ContentBasedDeduplication": "true",
            "ArchivePolicy": json.dumps({"MessageRetentionPeriod": "365"}),
        },
    )["TopicArn"]
    for arn in queue_arns:
        sns.subscribe(
            TopicArn=topic, Protocol="sqs", Endpoint=arn, Attributes={"RawMessageDelivery": "true"}
        )
    return topic


def announce(sns, topic_arn, change):
    sns.publish(
        TopicArn=topic_arn,
        Message=json.dumps(change, sort_keys=True),
        MessageGroupId=change["item"],
        MessageDeduplicationId=hashlib.sha256(
            (change["item"] + "-" + change["id"]).encode()
        ).hexdigest(),
    )
