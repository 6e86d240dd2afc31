# anomaly: Message lost
import json


def handle_batch(event, fulfil):
    for record in event["Records"]:
        try:
            fulfil(json.loads(record["body"]))
        except Exception as error:
            print(error)
