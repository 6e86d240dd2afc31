# anomaly: Raised TypeError
from concurrent.futures import ThreadPoolExecutor


def serve_all(sqs, queue_urls, handle):
    def serve(url):
        while True:
            for m in sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20).get("Messages", []):
                handle(m["Body"])
                sqs.delete_message(QueueUrl=url, ReceiptHandle=m["ReceiptHandle"])

    with ThreadPoolExecutor(len(queue_urls)) as pool:
        list(pool.map(serve, queue_urls))
