# anomaly: Wrong result
import json
import urllib.parse


def uploaded_keys(body):
    ev = json.loads(body)
    if "Message" in ev:
        ev = json.loads(ev["Message"])
    return [
        urllib.parse.unquote_plus(r["s3"]["object"]["key"])
        for r in ev.get("Records", [])
        if r["eventName"] == "ObjectCreated:Put"
    ]
