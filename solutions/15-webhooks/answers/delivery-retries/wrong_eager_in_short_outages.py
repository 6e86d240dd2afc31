# anomaly: Tried too often
import json
import math


def protect(sns, sqs, topic_arn, subscription_arn, outage_minutes):
    url = sqs.create_queue(
        QueueName="undelivered", Attributes={"MessageRetentionPeriod": "604800"}
    )["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"][
        "QueueArn"
    ]
    allow = {
        "Effect": "Allow",
        "Principal": {"Service": "sns.amazonaws.com"},
        "Action": "sqs:SendMessage",
        "Resource": arn,
        "Condition": {"ArnEquals": {"aws:SourceArn": topic_arn}},
    }
    sqs.set_queue_attributes(
        QueueUrl=url, Attributes={"Policy": json.dumps({"Statement": [allow]})}
    )
    delay = 60 if outage_minutes <= 30 else 300
    retries = {
        "minDelayTarget": delay,
        "maxDelayTarget": delay,
        "numRetries": math.ceil(outage_minutes * 60 / delay),
    }
    for name, value in [
        ("DeliveryPolicy", {"healthyRetryPolicy": retries}),
        ("RedrivePolicy", {"deadLetterTargetArn": arn}),
    ]:
        sns.set_subscription_attributes(
            SubscriptionArn=subscription_arn, AttributeName=name, AttributeValue=json.dumps(value)
        )
    return url
