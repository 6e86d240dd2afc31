# anomaly: Too fast
def send_welcomes(sqs, queue_url, send_email, per_second):
    while messages := sqs.receive_message(QueueUrl=queue_url).get("Messages"):
        [message] = messages
        send_email(message["Body"])
        sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
