# anomaly: Sent twice
import json


def send_transaction(sqs, queue_url, transaction):
    sqs.send_message(
        QueueUrl=queue_url,
        MessageBody=json.dumps(transaction),
        MessageGroupId=transaction["account"],
        MessageDeduplicationId=str(hash(transaction["id"])),
    )
