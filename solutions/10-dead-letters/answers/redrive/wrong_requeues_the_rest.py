# anomaly: Unwanted change
def redrive(sqs, dead_url, queue_url, is_fixed):
    moved = 0
    while batch := sqs.receive_message(
        QueueUrl=dead_url, WaitTimeSeconds=1, MessageAttributeNames=["All"]
    ).get("Messages"):
        [letter] = batch
        fixed = is_fixed(letter["Body"])
        sqs.send_message(
            QueueUrl=queue_url if fixed else dead_url,
            MessageBody=letter["Body"],
            MessageAttributes=letter.get("MessageAttributes", {}),
            DelaySeconds=0 if fixed else 60,
        )
        sqs.delete_message(QueueUrl=dead_url, ReceiptHandle=letter["ReceiptHandle"])
        moved += fixed
    return moved
