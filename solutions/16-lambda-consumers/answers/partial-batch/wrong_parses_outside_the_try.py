# anomaly: Raised JSONDecodeError
import json


def handle_batch(event, fulfil):
    failures = []
    for record in event["Records"]:
        order = json.loads(record["body"])
        try:
            fulfil(order)
        except Exception:
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}
