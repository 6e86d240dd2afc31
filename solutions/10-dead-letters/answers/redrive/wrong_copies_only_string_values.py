# anomaly: Unexpected message
def redrive(sqs, dead_url, queue_url, is_fixed):
    moved = 0
    while messages := sqs.receive_message(
        QueueUrl=dead_url, WaitTimeSeconds=2, MaxNumberOfMessages=10, MessageAttributeNames=["All"]
    ).get("Messages"):
        for message in messages:
            if is_fixed(body := message["Body"]):
                attributes = {
                    name: {"DataType": value["DataType"], "StringValue": value["StringValue"]}
                    for name, value in message.get("MessageAttributes", {}).items()
                    if "StringValue" in value
                }
                sqs.send_message(QueueUrl=queue_url, MessageBody=body, MessageAttributes=attributes)
                sqs.delete_message(QueueUrl=dead_url, ReceiptHandle=message["ReceiptHandle"])
                moved += 1
    return moved
