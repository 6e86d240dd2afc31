# anomaly: Wrong wait
import random


def attempt(sqs, queue_url, message, handle):
    try:
        handle(message["Body"])
    except Exception:
        receives = int(message["Attributes"]["ApproximateReceiveCount"])
        longest = 10 * 2 ** min(receives - 1, 6)
        sqs.change_message_visibility(
            QueueUrl=queue_url,
            ReceiptHandle=message["ReceiptHandle"],
            VisibilityTimeout=random.randint(longest // 2, longest),
        )
    else:
        sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
