# anomaly: Processed twice
def handle_batch(sqs, queue_url, messages, apply):
    last = {m["Attributes"]["MessageGroupId"]: m["ReceiptHandle"] for m in messages}
    for handle in last.values():
        sqs.change_message_visibility(
            QueueUrl=queue_url, ReceiptHandle=handle, VisibilityTimeout=240
        )
    stopped = set()
    for message in messages:
        this = {"QueueUrl": queue_url, "ReceiptHandle": message["ReceiptHandle"]}
        group = message["Attributes"]["MessageGroupId"]
        if group in stopped:
            continue
        try:
            apply(message["Body"])
        except Exception:
            stopped.add(group)
        else:
            sqs.delete_message(**this)
