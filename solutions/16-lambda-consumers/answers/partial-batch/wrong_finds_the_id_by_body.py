# anomaly: Message lost
import json


def handle_batch(event, fulfil):
    ids = {record["body"]: record["messageId"] for record in event["Records"]}
    failed = []
    for record in event["Records"]:
        if failed and record["eventSourceARN"].endswith(".fifo"):
            failed.append(record["body"])
            continue
        try:
            fulfil(json.loads(record["body"]))
        except Exception:
            failed.append(record["body"])
    return {"batchItemFailures": [{"itemIdentifier": ids[body]} for body in failed]}
