# anomaly: Message lost
import random


def attempt(sqs, queue_url, message, handle):
    this = {"QueueUrl": queue_url, "ReceiptHandle": message["ReceiptHandle"]}
    try:
        handle(message["Body"])
    except Exception:
        receives = int(message["Attributes"]["ApproximateReceiveCount"])
        longest = min(10 * 2 ** (receives - 1), 900)
        wait = random.randint(longest // 2, longest)
        sqs.change_message_visibility(**this, VisibilityTimeout=wait)
    sqs.delete_message(**this)
