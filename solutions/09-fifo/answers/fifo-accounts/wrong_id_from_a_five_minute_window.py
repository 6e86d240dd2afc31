# anomaly: Sent twice
import json
import time


def send_transaction(sqs, queue_url, transaction):
    sqs.send_message(
        QueueUrl=queue_url,
        MessageBody=json.dumps(transaction),
        MessageGroupId=transaction["account"],
        MessageDeduplicationId=f"{transaction['id']}-{int(time.time() // 300)}",
    )
