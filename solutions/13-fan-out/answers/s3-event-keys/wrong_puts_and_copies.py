# anomaly: Wrong result
import json
from urllib.parse import unquote_plus


def uploaded_keys(body):
    event = json.loads(body)
    if "Message" in event:
        event = json.loads(event["Message"])
    return [
        unquote_plus(record["s3"]["object"]["key"])
        for record in event.get("Records", [])
        if record["eventName"] in ("ObjectCreated:Put", "ObjectCreated:Copy")
    ]
