# anomaly: Unexpected message
def round_trip(sqs, queue_url, text):
    sqs.send_message(QueueUrl=queue_url, MessageBody="flat white")
    message = sqs.receive_message(QueueUrl=queue_url)["Messages"][0]
    sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
    return message["Body"]
