# anomaly: Too slow
import time


def serve(sqs, queue_url, handle):
    while True:
        reply = sqs.receive_message(QueueUrl=queue_url, WaitTimeSeconds=20)
        if "Messages" not in reply:
            time.sleep(4)
            continue
        for message in reply["Messages"]:
            handle(message["Body"])
            sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
