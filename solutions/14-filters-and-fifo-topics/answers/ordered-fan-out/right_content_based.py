import hashlib
import json


def connect_tills(sns, queue_arns):
    settings = {"FifoTopic": "true", "ContentBasedDeduplication": "true"}
    arn = sns.create_topic(Name="prices.fifo", Attributes=settings)["TopicArn"]
    year = json.dumps({"MessageRetentionPeriod": 365})
    sns.set_topic_attributes(TopicArn=arn, AttributeName="ArchivePolicy", AttributeValue=year)
    for queue in queue_arns:
        made = sns.subscribe(TopicArn=arn, Protocol="sqs", Endpoint=queue)["SubscriptionArn"]
        sns.set_subscription_attributes(
            SubscriptionArn=made, AttributeName="RawMessageDelivery", AttributeValue="true"
        )
    return arn


def announce(sns, topic_arn, change):
    body = json.dumps(change, sort_keys=True, indent=1)
    group = hashlib.sha256(change["item"].encode()).hexdigest()
    entry = {"Id": "only", "Message": body, "MessageGroupId": group}
    sns.publish_batch(TopicArn=topic_arn, PublishBatchRequestEntries=[entry])
