def prepare(sqs, queue_url, closed_hours, partner_account):
    attributes = {"MessageRetentionPeriod": str((closed_hours + 2) * 3600), "DelaySeconds": "150"}
    sqs.set_queue_attributes(QueueUrl=queue_url, Attributes=attributes | {"Policy": ""})
    sqs.add_permission(
        QueueUrl=queue_url, Label="firm", AWSAccountIds=[partner_account], Actions=["SendMessage"]
    )
