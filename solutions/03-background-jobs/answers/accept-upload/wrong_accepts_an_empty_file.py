# anomaly: Wrong result
import json
import uuid

from botocore.exceptions import ClientError


def accept_upload(sqs, queue_url, name, data, files, statuses):
    if not name.endswith(".mp4"):
        return 400, None
    job = str(uuid.uuid4())
    path = f"uploads/{job}.mp4"
    files.save(path, data)
    statuses.set(job, "queued")
    try:
        sqs.send_message(QueueUrl=queue_url, MessageBody=json.dumps({"job": job, "path": path}))
    except ClientError:
        statuses.set(job, "failed")
        return 503, None
    return 202, job
