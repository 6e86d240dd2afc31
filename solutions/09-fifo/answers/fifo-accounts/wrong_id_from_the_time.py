# anomaly: Never delivered
import json
import time


def send_transaction(sqs, queue_url, transaction):
    sqs.send_message(
        QueueUrl=queue_url,
        MessageBody=json.dumps(transaction),
        MessageGroupId=transaction["account"],
        MessageDeduplicationId=str(int(time.time())),
    )
