# anomaly: Message lost
import json


def charge_once(db, message, charge):
    order = json.loads(message["Body"])
    with db:
        claim = db.execute("INSERT OR IGNORE INTO charged VALUES (?)", [order["order"]])
    if claim.rowcount:
        charge(order["customer"], order["cents"])
