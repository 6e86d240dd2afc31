# anomaly: Wrong result
import json


def handle_batch(event, fulfil):
    failures = []
    for record in event["Records"]:
        try:
            fulfil(json.loads(record["body"]))
        except Exception:
            failures.append(record["messageId"])
    return {"batchItemFailures": failures}
