import base64
import io
import secrets


def send_text(sqs, s3, queue_url, bucket, text):
    if len(text.encode()) <= 500_000:
        return sqs.send_message(
            QueueUrl=queue_url, MessageBody=base64.b64encode(text.encode()).decode()
        )
    key = secrets.token_hex()
    s3.upload_fileobj(io.BytesIO(text.encode()), bucket, key)
    marked = {"stored": {"DataType": "String", "StringValue": "yes"}}
    sqs.send_message(QueueUrl=queue_url, MessageBody=key, MessageAttributes=marked)


def process_text(sqs, s3, queue_url, bucket, message, handle):
    stored = "stored" in message.get("MessageAttributes", {})
    if stored:
        s3.download_fileobj(bucket, message["Body"], file := io.BytesIO())
        text = file.getvalue().decode()
    else:
        text = base64.b64decode(message["Body"]).decode()
    try:
        handle(text)
    except Exception:
        return
    entry = {"Id": "1", "ReceiptHandle": message["ReceiptHandle"]}
    reply = sqs.delete_message_batch(QueueUrl=queue_url, Entries=[entry])
    if stored and not reply.get("Failed"):
        s3.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": message["Body"]}]})
