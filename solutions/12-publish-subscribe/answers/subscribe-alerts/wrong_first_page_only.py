# anomaly: Never confirmed
# A listing has 100 subscriptions a page.
import json


def subscribe_staff(sns, topic_arn, contacts):
    for contact in contacts:
        sns.subscribe(
            TopicArn=topic_arn, Protocol="email" if "@" in contact else "sms", Endpoint=contact
        )
    listed = sns.list_subscriptions_by_topic(TopicArn=topic_arn)["Subscriptions"]
    pending = {s["Endpoint"] for s in listed if not s["SubscriptionArn"].startswith("arn:")}
    return [contact for contact in contacts if contact in pending]


def send_alert(sns, topic_arn, headline, details):
    versions = json.dumps({"default": details, "sms": headline})
    sns.publish(TopicArn=topic_arn, Subject=headline, Message=versions, MessageStructure="json")
