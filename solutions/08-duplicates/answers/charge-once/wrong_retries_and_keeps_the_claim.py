# anomaly: Message lost
import json


def charge_once(db, message, charge):
    order = json.loads(message["Body"])
    with db:
        added = db.execute("INSERT OR IGNORE INTO charged VALUES (?)", [order["order"]]).rowcount
    if not added:
        return
    for attempt in range(3):
        try:
            return charge(order["customer"], order["cents"])
        except Exception:
            if attempt == 2:
                raise
