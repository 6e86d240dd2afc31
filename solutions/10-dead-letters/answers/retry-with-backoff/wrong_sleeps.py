# anomaly: Held up
import random
import time


def attempt(sqs, queue_url, message, handle):
    this = {"QueueUrl": queue_url, "ReceiptHandle": message["ReceiptHandle"]}
    try:
        handle(message["Body"])
    except Exception:
        receives = int(message["Attributes"]["ApproximateReceiveCount"])
        longest = min(10 * 2 ** (receives - 1), 900)
        wait = random.randint(longest // 2, longest)
        time.sleep(wait)
        return sqs.change_message_visibility(**this, VisibilityTimeout=0)
    sqs.delete_message(**this)
