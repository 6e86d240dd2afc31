# anomaly: Unexpected message
def send_transaction(sqs, queue_url, transaction):
    sqs.send_message(
        QueueUrl=queue_url,
        MessageBody=str(transaction),
        MessageGroupId=transaction["account"],
        MessageDeduplicationId=transaction["id"],
    )
