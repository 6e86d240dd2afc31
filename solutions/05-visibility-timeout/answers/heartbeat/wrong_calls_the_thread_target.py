# anomaly: Left behind
import threading


def work_on(sqs, queue_url, message, transcode):
    h = dict(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
    done = threading.Event()

    def beat():
        while not done.wait(30):
            sqs.change_message_visibility(**h, VisibilityTimeout=60)

    t = threading.Thread(target=beat())
    t.start()
    try:
        transcode(message["Body"])
    finally:
        done.set()
    sqs.delete_message(**h)
