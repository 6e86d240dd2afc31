# anomaly: Wasted requests
import boto3


def serve(sqs, queue_url, handle):
    queue, wait = boto3.resource("sqs").Queue(queue_url), 20
    while True:
        messages = queue.receive_messages(WaitTimeSeconds=wait, MaxNumberOfMessages=10)
        for message in messages:
            handle(message.body)
            message.delete()
        wait = 0 if messages else 20
