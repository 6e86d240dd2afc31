# anomaly: Too slow
import threading


def poll(sqs, url, handle, wait):
    reply = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=wait, MaxNumberOfMessages=10)
    for message in reply.get("Messages", []):
        handle(url, message["Body"])
        sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])


def serve_all(sqs, queue_urls, handle):
    lock = threading.Lock()

    def one_at_a_time(url, body):
        with lock:
            handle(url, body)

    def serve(url):
        while True:
            poll(sqs, url, one_at_a_time, 20)

    for url in queue_urls:
        threading.Thread(target=serve, args=[url]).start()
