# anomaly: Message lost
import hashlib
import json


def send_text(sqs, s3, queue_url, bucket, text):
    data = text.encode()
    if len(data) <= 1000:
        body = {"text": text}
    else:
        body = {"key": hashlib.sha256(data).hexdigest()}
        s3.put_object(Bucket=bucket, Key=body["key"], Body=data)
    sqs.send_message(QueueUrl=queue_url, MessageBody=json.dumps(body))


def process_text(sqs, s3, queue_url, bucket, message, handle):
    body = json.loads(message["Body"])
    if "key" in body:
        handle(s3.get_object(Bucket=bucket, Key=body["key"])["Body"].read().decode())
    else:
        handle(body["text"])
    sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
    if "key" in body:
        s3.delete_object(Bucket=bucket, Key=body["key"])
