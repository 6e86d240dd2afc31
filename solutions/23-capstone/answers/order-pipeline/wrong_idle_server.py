# anomaly: Left behind
import json

SERVICES = ("billing", "stock", "notification")


def build(sns, sqs, topic_arn):
    def new_queue(name, **attributes):
        url = sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
        reply = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        return url, reply["Attributes"]["QueueArn"]

    urls = {}
    for name in SERVICES:
        _, dead = new_queue(f"{name}-dead", MessageRetentionPeriod=str(14 * 24 * 3600))
        redrive = json.dumps({"deadLetterTargetArn": dead, "maxReceiveCount": 5})
        urls[name], arn = new_queue(name, VisibilityTimeout="90", RedrivePolicy=redrive)
        statement = {
            "Effect": "Allow",
            "Principal": {"Service": "sns.amazonaws.com"},
            "Action": "sqs:SendMessage",
            "Resource": arn,
            "Condition": {"ArnEquals": {"aws:SourceArn": topic_arn}},
        }
        policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        sqs.set_queue_attributes(QueueUrl=urls[name], Attributes={"Policy": policy})
        raw = {"RawMessageDelivery": "true"}
        sns.subscribe(TopicArn=topic_arn, Protocol="sqs", Endpoint=arn, Attributes=raw)
    return urls


def serve(sqs, urls, office):
    pass
