# anomaly: Processed twice
import json


def charge_once(db, message, charge):
    order = json.loads(message["Body"])
    if db.execute("SELECT 1 FROM charged WHERE order_id = ?", [order["order"]]).fetchone():
        return
    charge(order["customer"], order["cents"])
    with db:
        db.execute("INSERT OR IGNORE INTO charged VALUES (?)", [order["order"]])
