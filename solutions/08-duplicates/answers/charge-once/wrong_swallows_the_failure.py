# anomaly: Message lost
import json


def charge_once(db, message, charge):
    order = json.loads(message["Body"])
    with db:
        claim = db.execute("INSERT OR IGNORE INTO charged VALUES (?)", [order["order"]])
    if claim.rowcount == 0:
        return
    try:
        charge(order["customer"], order["cents"])
    except Exception:
        with db:
            db.execute("DELETE FROM charged WHERE order_id = ?", [order["order"]])
