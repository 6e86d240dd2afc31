# anomaly: Too slow
import json


def prepare(sqs, queue_url, closed_hours, partner_account):
    reply = sqs.get_queue_attributes(QueueUrl=queue_url, AttributeNames=["QueueArn"])
    statement = {
        "Effect": "Allow",
        "Principal": {"AWS": partner_account},
        "Action": "sqs:SendMessage",
        "Resource": reply["Attributes"]["QueueArn"],
    }
    attributes = {
        "MessageRetentionPeriod": str((closed_hours + 12) * 3600),
        "DelaySeconds": "900",
        "Policy": json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
    }
    sqs.set_queue_attributes(QueueUrl=queue_url, Attributes=attributes)
