# anomaly: Processed twice
import json


def charge_once(db, message, charge):
    order = json.loads(message["Body"])
    db.execute("CREATE TABLE IF NOT EXISTS seen (key TEXT PRIMARY KEY)")
    with db:
        if db.execute("INSERT OR IGNORE INTO seen VALUES (?)", [message["MessageId"]]).rowcount:
            charge(order["customer"], order["cents"])
