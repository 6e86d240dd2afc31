# anomaly: Never delivered
import json


def subscribe_staff(sns, topic_arn, contacts):
    waiting = []
    for contact in [c for c in contacts if "@" in c]:
        protocol = "email" if "@" in contact else "sms"
        reply = sns.subscribe(TopicArn=topic_arn, Protocol=protocol, Endpoint=contact)
        if reply["SubscriptionArn"] == "pending confirmation":
            waiting.append(contact)
    return waiting


def send_alert(sns, topic_arn, headline, details):
    versions = json.dumps({"default": details, "sms": headline})
    sns.publish(TopicArn=topic_arn, Subject=headline, Message=versions, MessageStructure="json")
