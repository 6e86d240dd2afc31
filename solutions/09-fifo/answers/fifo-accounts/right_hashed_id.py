import json
import uuid


def send_transaction(sqs, queue_url, transaction):
    sqs.send_message(
        QueueUrl=queue_url,
        MessageBody=json.dumps(dict(sorted(transaction.items()))),
        MessageGroupId=transaction["account"][::-1],
        MessageDeduplicationId=uuid.uuid5(uuid.NAMESPACE_OID, transaction["id"]).hex,
    )
