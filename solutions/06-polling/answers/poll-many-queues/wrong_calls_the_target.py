# anomaly: Left behind
import threading


def poll(sqs, url, handle, wait):
    reply = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=wait, MaxNumberOfMessages=10)
    for message in reply.get("Messages", []):
        handle(url, message["Body"])
        sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])


def serve_all(sqs, queue_urls, handle):
    def serve(url):
        while True:
            poll(sqs, url, handle, 20)

    for url in queue_urls:
        threading.Thread(target=serve(url)).start()
