# anomaly: Message lost
import json


def handle_batch(event, fulfil):
    failures = []
    for record in event["Records"]:
        try:
            fulfil(json.loads(record["body"]))
        except Exception:
            failures.append({"itemIdentifier": record["messageId"]})
            if record["eventSourceARN"].endswith(".fifo"):
                break
    return {"batchItemFailures": failures}
