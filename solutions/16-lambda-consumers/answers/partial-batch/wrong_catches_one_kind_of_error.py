# anomaly: Raised RuntimeError
import json


def handle_batch(event, fulfil):
    failures = []
    for record in event["Records"]:
        try:
            if failures and "MessageGroupId" in record["attributes"]:
                raise ValueError("held back")
            fulfil(json.loads(record["body"]))
        except (ValueError, KeyError):
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}
