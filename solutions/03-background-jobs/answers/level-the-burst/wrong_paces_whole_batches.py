# anomaly: Too fast
import time


def send_welcomes(sqs, queue_url, send_email, per_second):
    while batch := sqs.receive_message(QueueUrl=queue_url, MaxNumberOfMessages=10).get("Messages"):
        for message in batch:
            send_email(message["Body"])
            sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
        time.sleep(len(batch) / per_second)
