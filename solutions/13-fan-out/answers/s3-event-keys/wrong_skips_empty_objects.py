# anomaly: Wrong result
import json
import urllib.parse


def uploaded_keys(body):
    event = json.loads(body)
    if event.get("Type") == "Notification":
        event = json.loads(event["Message"])
    records = [record for record in event.get("Records", []) if record["s3"]["object"]["size"]]
    return [urllib.parse.unquote_plus(record["s3"]["object"]["key"]) for record in records]
