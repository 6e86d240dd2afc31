# anomaly: Left behind
def handle_batch(sqs, queue_url, messages, apply):
    for message in messages:
        sqs.change_message_visibility(
            QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"], VisibilityTimeout=240
        )
    stopped = set()
    for message in messages:
        this = {"QueueUrl": queue_url, "ReceiptHandle": message["ReceiptHandle"]}
        group = message["Attributes"]["MessageGroupId"]
        if stopped:
            continue
        try:
            apply(message["Body"])
        except Exception:
            stopped.add(group)
        else:
            sqs.delete_message(**this)
