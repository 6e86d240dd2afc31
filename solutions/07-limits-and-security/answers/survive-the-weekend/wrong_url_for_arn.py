# anomaly: Delivery refused
import json


def prepare(sqs, queue_url, closed_hours, partner_account):
    statement = {
        "Effect": "Allow",
        "Principal": {"AWS": partner_account},
        "Action": "sqs:SendMessage",
        "Resource": queue_url,
    }
    attributes = {
        "MessageRetentionPeriod": str((closed_hours + 12) * 3600),
        "DelaySeconds": "120",
        "Policy": json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
    }
    sqs.set_queue_attributes(QueueUrl=queue_url, Attributes=attributes)
