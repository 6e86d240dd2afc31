# anomaly: Too slow
from concurrent.futures import ThreadPoolExecutor


def poll(sqs, url, handle, wait):
    reply = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=wait, MaxNumberOfMessages=10)
    for message in reply.get("Messages", []):
        handle(url, message["Body"])
        sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])


def serve_all(sqs, queue_urls, handle):
    with ThreadPoolExecutor(len(queue_urls)) as pool:
        while True:
            list(pool.map(lambda url: poll(sqs, url, handle, 20), queue_urls))
