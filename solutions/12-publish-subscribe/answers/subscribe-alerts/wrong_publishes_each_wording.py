# anomaly: Unexpected message
def subscribe_staff(sns, topic_arn, contacts):
    waiting = []
    for contact in contacts:
        protocol = "email" if "@" in contact else "sms"
        reply = sns.subscribe(TopicArn=topic_arn, Protocol=protocol, Endpoint=contact)
        if reply["SubscriptionArn"] == "pending confirmation":
            waiting.append(contact)
    return waiting


def send_alert(sns, topic_arn, headline, details):
    sns.publish(TopicArn=topic_arn, Subject=headline, Message=details)
    sns.publish(TopicArn=topic_arn, Message=headline)
