# anomaly: Message lost
# A body of 0, null or {} is JSON and must be fulfilled.
import json


def handle_batch(event, fulfil):
    failures = []
    for record in event["Records"]:
        if failures and record["eventSourceARN"].endswith(".fifo"):
            failures.append(record["messageId"])
            continue
        try:
            if order := json.loads(record["body"]):
                fulfil(order)
        except Exception:
            failures.append(record["messageId"])
    return {"batchItemFailures": [{"itemIdentifier": failed} for failed in failures]}
