# anomaly: Message lost
import uuid


def send_text(sqs, s3, queue_url, bucket, text):
    if len(text.encode()) > 1000:
        key = f"s3:{uuid.uuid4()}"
        s3.put_object(Bucket=bucket, Key=key, Body=text.encode())
        text = key
    sqs.send_message(QueueUrl=queue_url, MessageBody=text)


def process_text(sqs, s3, queue_url, bucket, message, handle):
    body = message["Body"]
    stored = body.startswith("s3:")
    handle(s3.get_object(Bucket=bucket, Key=body)["Body"].read().decode() if stored else body)
    sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
    if stored:
        s3.delete_object(Bucket=bucket, Key=body)
