# anomaly: Id reused
import json
from itertools import count

from botocore.exceptions import ClientError

numbers = count(1)


def accept_upload(sqs, queue_url, name, data, files, statuses):
    if not name.endswith(".mp4") or not data:
        return 400, None
    job = str(next(numbers))
    path = f"uploads/{job}.mp4"
    files.save(path, data)
    statuses.set(job, "queued")
    try:
        sqs.send_message(QueueUrl=queue_url, MessageBody=json.dumps({"job": job, "path": path}))
    except ClientError:
        statuses.set(job, "failed")
        return 503, None
    return 202, job
