# anomaly: Processed twice
import json


def charge_once(db, message, charge):
    order = json.loads(message["Body"])
    if db.execute("INSERT OR IGNORE INTO charged VALUES (?)", [order["order"]]).rowcount:
        charge(order["customer"], order["cents"])
