# anomaly: Raised InvalidMessageContents
# A text may say anything; SQS refuses some characters in a body.
import uuid


def send_text(sqs, s3, queue_url, bucket, text):
    data = text.encode()
    if len(data) <= 1000:
        body = "T" + text
    else:
        key = str(uuid.uuid4())
        s3.put_object(Bucket=bucket, Key=key, Body=data)
        body = "K" + key
    sqs.send_message(QueueUrl=queue_url, MessageBody=body)


def process_text(sqs, s3, queue_url, bucket, message, handle):
    kind, rest = message["Body"][0], message["Body"][1:]
    handle(s3.get_object(Bucket=bucket, Key=rest)["Body"].read().decode() if kind == "K" else rest)
    sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
    if kind == "K":
        s3.delete_object(Bucket=bucket, Key=rest)
