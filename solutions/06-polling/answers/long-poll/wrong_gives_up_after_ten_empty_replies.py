# anomaly: Stopped early
def serve(sqs, queue_url, handle):
    empty = 0
    while empty < 10:
        reply = sqs.receive_message(QueueUrl=queue_url, WaitTimeSeconds=20)
        empty += 1
        for message in reply.get("Messages", []):
            empty = 0
            handle(message["Body"])
            sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
