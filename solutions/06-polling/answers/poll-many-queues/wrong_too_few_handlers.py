# anomaly: Too slow
import threading
from concurrent.futures import ThreadPoolExecutor


def serve_all(sqs, queue_urls, handle):
    pool = ThreadPoolExecutor(max_workers=4)

    def work(url, message):
        handle(url, message["Body"])
        sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])

    def poll(url):
        while True:
            reply = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20)
            for message in reply.get("Messages", []):
                pool.submit(work, url, message)

    for url in queue_urls:
        threading.Thread(target=poll, args=[url]).start()
