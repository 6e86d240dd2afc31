# anomaly: Wrong result
import json
import urllib.parse


def uploaded_keys(body):
    event = json.loads(body)
    if event.get("Type") == "Notification":
        event = json.loads(event["Message"])
    records = event.get("Records", [])
    return [
        urllib.parse.unquote(urllib.parse.unquote_plus(record["s3"]["object"]["key"]))
        for record in records
    ]
