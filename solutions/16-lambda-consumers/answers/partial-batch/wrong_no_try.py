# anomaly: Raised RuntimeError
import json


def handle_batch(event, fulfil):
    for record in event["Records"]:
        fulfil(json.loads(record["body"]))
    return {"batchItemFailures": []}
