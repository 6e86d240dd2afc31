# anomaly: Wrong result
import json
import secrets
from http import HTTPStatus
from pathlib import PurePosixPath

import boto3


def accept_upload(sqs, queue_url, name, data, files, statuses):
    if PurePosixPath(name).suffix != ".mp4" or len(data) == 0:
        return HTTPStatus.BAD_REQUEST, None
    job = secrets.token_hex(8)
    ticket = {"path": f"{job}/{name}", "job": job, "size": len(data)}
    statuses.set(job, "uploading")
    files.save(path=ticket["path"], data=data)
    statuses.set(job, "queued")
    try:
        queue = boto3.resource("sqs").Queue(queue_url)
        reply = queue.send_messages(Entries=[{"Id": "1", "MessageBody": json.dumps(ticket)}])
        assert not reply.get("Failed")
    except Exception:
        statuses.set(job, "failed")
        return HTTPStatus.SERVICE_UNAVAILABLE, None
    return HTTPStatus.ACCEPTED, job
