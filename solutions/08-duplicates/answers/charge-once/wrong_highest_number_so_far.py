# anomaly: Message lost
import json


def charge_once(db, message, charge):
    order = json.loads(message["Body"])
    with db:
        db.execute("BEGIN IMMEDIATE")
        [highest] = db.execute("SELECT MAX(order_id) FROM charged").fetchone()
        if order["order"] > (highest or 0):
            db.execute("INSERT INTO charged VALUES (?)", [order["order"]])
            charge(order["customer"], order["cents"])
