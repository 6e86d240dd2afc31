# anomaly: Wrong wait
import random

FAILURES = {}


def attempt(sqs, queue_url, message, handle):
    this = {"QueueUrl": queue_url, "ReceiptHandle": message["ReceiptHandle"]}
    try:
        handle(message["Body"])
    except Exception:
        receives = FAILURES[message["Body"]] = FAILURES.get(message["Body"], 0) + 1
        longest = min(10 * 2 ** (receives - 1), 900)
        wait = random.randint(longest // 2, longest)
        sqs.change_message_visibility(**this, VisibilityTimeout=wait)
        raise
    sqs.delete_message(**this)
