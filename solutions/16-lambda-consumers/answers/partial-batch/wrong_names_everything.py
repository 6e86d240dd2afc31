# anomaly: Never deleted
import json


def handle_batch(event, fulfil):
    try:
        for record in event["Records"]:
            fulfil(json.loads(record["body"]))
    except Exception:
        return {"batchItemFailures": [{"itemIdentifier": r["messageId"]} for r in event["Records"]]}
