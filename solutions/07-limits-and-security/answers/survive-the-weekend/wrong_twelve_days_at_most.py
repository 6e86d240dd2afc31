# anomaly: Expired
def prepare(sqs, queue_url, closed_hours, partner_account):
    hours = min(closed_hours + 12, 12 * 24)
    settings = {"MessageRetentionPeriod": str(hours * 3600), "DelaySeconds": "120"}
    sqs.set_queue_attributes(QueueUrl=queue_url, Attributes=settings)
    sqs.add_permission(
        QueueUrl=queue_url, Label="firm", AWSAccountIds=[partner_account], Actions=["SendMessage"]
    )
