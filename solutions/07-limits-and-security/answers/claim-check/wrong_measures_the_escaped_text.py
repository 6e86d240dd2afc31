# anomaly: Wasted requests
import json
import uuid


def send_text(sqs, s3, queue_url, bucket, text):
    if len(json.dumps(text)) <= 1002:
        b = {"text": text}
    else:
        b = {"key": str(uuid.uuid4())}
        s3.put_object(Bucket=bucket, Key=b["key"], Body=text.encode())
    sqs.send_message(QueueUrl=queue_url, MessageBody=json.dumps(b))


def process_text(sqs, s3, queue_url, bucket, message, handle):
    b = json.loads(message["Body"])
    handle(
        b["text"]
        if "text" in b
        else s3.get_object(Bucket=bucket, Key=b["key"])["Body"].read().decode()
    )
    sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
    if "key" in b:
        s3.delete_object(Bucket=bucket, Key=b["key"])
