# anomaly: Raised ClientError
import json


def send_transaction(sqs, queue_url, transaction):
    sqs.send_message(
        QueueUrl=queue_url,
        MessageBody=json.dumps(transaction),
        MessageGroupId=transaction["account"],
        MessageDeduplicationId=transaction["account"] + "::" + transaction["id"],
    )
