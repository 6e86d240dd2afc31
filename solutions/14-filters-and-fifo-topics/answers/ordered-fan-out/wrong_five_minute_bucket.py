# anomaly: Sent twice
import json
import time


def connect_tills(sns, queue_arns):
    settings = {"FifoTopic": "true", "ArchivePolicy": json.dumps({"MessageRetentionPeriod": "14"})}
    topic_arn = sns.create_topic(Name="prices.fifo", Attributes=settings)["TopicArn"]
    for arn in queue_arns:
        raw = {"RawMessageDelivery": "true"}
        sns.subscribe(TopicArn=topic_arn, Protocol="sqs", Endpoint=arn, Attributes=raw)
    return topic_arn


def announce(sns, topic_arn, change):
    sns.publish(
        TopicArn=topic_arn,
        Message=json.dumps(change),
        MessageGroupId=change["item"],
        MessageDeduplicationId=f"{change['id']}-{int(time.time() // 300)}",
    )
