# anomaly: Processed twice
def handle_batch(sqs, queue_url, messages, apply):
    failed = set()
    for place, message in enumerate(messages):
        group = message["Attributes"]["MessageGroupId"]
        if group in failed:
            continue
        try:
            apply(message["Body"])
        except Exception:
            failed.add(group)
            continue
        sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
        for waiting in messages[place + 1 :]:
            sqs.change_message_visibility(
                QueueUrl=queue_url, ReceiptHandle=waiting["ReceiptHandle"], VisibilityTimeout=30
            )
