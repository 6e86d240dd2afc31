# anomaly: Never delivered
def redrive(sqs, dead_url, queue_url, is_fixed):
    seen, moved = set(), 0
    while messages := sqs.receive_message(
        QueueUrl=dead_url, WaitTimeSeconds=2, MaxNumberOfMessages=10, MessageAttributeNames=["All"]
    ).get("Messages"):
        for message in messages:
            body, attributes = message["Body"], message.get("MessageAttributes", {})
            if body not in seen and is_fixed(body):
                sqs.send_message(QueueUrl=queue_url, MessageBody=body, MessageAttributes=attributes)
                sqs.delete_message(QueueUrl=dead_url, ReceiptHandle=message["ReceiptHandle"])
                moved += 1
            seen.add(body)
    return moved
