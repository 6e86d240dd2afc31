# anomaly: Delivery refused
import json


def prepare(sqs, queue_url, closed_hours, partner_account):
    reply = sqs.get_queue_attributes(QueueUrl=queue_url, AttributeNames=["QueueArn"])
    statement = {
        "Effect": "Allow",
        "Principal": {"AWS": partner_account},
        "Action": "sqs:SendMessage",
        "Resource": reply["Attributes"]["QueueArn"],
    }
    deny = statement | {"Effect": "Deny", "Principal": "*", "Action": "sqs:ReceiveMessage"}
    attributes = {
        "MessageRetentionPeriod": str((closed_hours + 12) * 3600),
        "DelaySeconds": "120",
        "Policy": json.dumps({"Version": "2012-10-17", "Statement": [statement, deny]}),
    }
    sqs.set_queue_attributes(QueueUrl=queue_url, Attributes=attributes)
