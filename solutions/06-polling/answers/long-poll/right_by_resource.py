import boto3


def serve(sqs, queue_url, handle):
    queue = boto3.resource("sqs").Queue(queue_url)
    while True:
        for message in queue.receive_messages(WaitTimeSeconds=20, MaxNumberOfMessages=10):
            handle(message.body)
            message.delete()
