# anomaly: Unexpected message
import json


def subscribe_staff(sns, topic_arn, contacts):
    for c in contacts:
        sns.subscribe(TopicArn=topic_arn, Protocol="email" if "@" in c else "sms", Endpoint=c)
    subs = sns.list_subscriptions_by_topic(TopicArn=topic_arn)["Subscriptions"]
    return [
        s["Endpoint"]
        for s in subs
        if s["SubscriptionArn"] == "PendingConfirmation" and s["Endpoint"] in contacts
    ]


def send_alert(sns, topic_arn, headline, details):
    sns.publish(
        TopicArn=topic_arn,
        Subject=headline,
        MessageStructure="json",
        Message=json.dumps({"default": details, "email": details.strip(), "sms": headline}),
    )
