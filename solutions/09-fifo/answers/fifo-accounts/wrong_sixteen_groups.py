# anomaly: Held up
import json
import zlib


def send_transaction(sqs, queue_url, transaction):
    sqs.send_message(
        QueueUrl=queue_url,
        MessageBody=json.dumps(transaction),
        MessageGroupId=str(zlib.crc32(transaction["account"].encode()) % 16),
        MessageDeduplicationId=transaction["id"],
    )
