# anomaly: Expired
import math


def prepare(sqs, queue_url, closed_hours, partner_account):
    sqs.set_queue_attributes(
        QueueUrl=queue_url,
        Attributes={
            "MessageRetentionPeriod": str(math.ceil(closed_hours / 24) * 86400),
            "DelaySeconds": "180",
        },
    )
    sqs.add_permission(
        QueueUrl=queue_url, Label="firm", AWSAccountIds=[partner_account], Actions=["SendMessage"]
    )
