# anomaly: Message lost
import json


def charge_once(db, message, charge):
    order = json.loads(message["Body"])
    with db:
        claim = db.execute("INSERT OR IGNORE INTO charged VALUES (?)", [order["order"]])
    if claim.rowcount == 1:
        try:
            charge(order["customer"], order["cents"])
        except Exception:
            db.execute("DELETE FROM charged WHERE order_id = ?", [order["order"]])
            raise
