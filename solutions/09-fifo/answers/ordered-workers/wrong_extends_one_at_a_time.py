# anomaly: Processed twice
def handle_batch(sqs, queue_url, messages, apply):
    stopped = set()
    for message in messages:
        this = {"QueueUrl": queue_url, "ReceiptHandle": message["ReceiptHandle"]}
        group = message["Attributes"]["MessageGroupId"]
        if group in stopped:
            continue
        sqs.change_message_visibility(**this, VisibilityTimeout=60)
        try:
            apply(message["Body"])
        except Exception:
            stopped.add(group)
        else:
            sqs.delete_message(**this)
