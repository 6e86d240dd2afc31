# anomaly: False alarm
import json


def subscribe_staff(sns, topic_arn, contacts):
    def listed():
        pages = sns.get_paginator("list_subscriptions_by_topic").paginate(TopicArn=topic_arn)
        return {
            s["Endpoint"]: s["SubscriptionArn"] for page in pages for s in page["Subscriptions"]
        }

    for contact in set(contacts) - set(listed()):
        protocol = "email" if "@" in contact else "sms"
        sns.subscribe(TopicArn=topic_arn, Protocol=protocol, Endpoint=contact)
    return [who for who, arn in listed().items() if arn == "PendingConfirmation"]


def send_alert(sns, topic_arn, headline, details):
    versions = json.dumps({"default": headline, "email": details})
    entry = {"Id": "alert", "Subject": headline, "Message": versions, "MessageStructure": "json"}
    sns.publish_batch(TopicArn=topic_arn, PublishBatchRequestEntries=[entry])
