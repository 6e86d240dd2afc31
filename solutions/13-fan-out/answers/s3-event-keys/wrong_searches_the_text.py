# anomaly: Wrong result
import json
from urllib.parse import unquote_plus


def uploaded_keys(body):
    if "TestEvent" in body:
        return []
    event = json.loads(body)
    if "Message" in event:
        event = json.loads(event["Message"])
    return [unquote_plus(record["s3"]["object"]["key"]) for record in event["Records"]]
