# anomaly: Never set aside
import json
import math


def protect(sns, sqs, topic_arn, subscription_arn, outage_minutes):
    two_weeks = {"MessageRetentionPeriod": str(14 * 24 * 3600)}
    url = sqs.create_queue(QueueName="undelivered", Attributes=two_weeks)["QueueUrl"]
    reply = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
    arn = reply["Attributes"]["QueueArn"]
    admit_topic = {
        "Effect": "Allow",
        "Principal": {"Service": "sns.amazonaws.com"},
        "Action": "sqs:SendMessage",
        "Resource": arn,
        "Condition": {"ArnEquals": {"aws:SourceArn": topic_arn}},
    }
    policy = json.dumps({"Version": "2012-10-17", "Statement": [admit_topic]})
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": policy})

    count = math.ceil(outage_minutes / 5)
    retries = {"numRetries": count, "minDelayTarget": 300, "maxDelayTarget": 300}
    settings = {
        "DeliveryPolicy": {"healthyRetryPolicy": retries},
    }
    for name, value in settings.items():
        sns.set_subscription_attributes(
            SubscriptionArn=subscription_arn, AttributeName=name, AttributeValue=json.dumps(value)
        )
    return url
