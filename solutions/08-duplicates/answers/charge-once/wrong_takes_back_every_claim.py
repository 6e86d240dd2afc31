# anomaly: Processed twice
import json


def charge_once(db, message, charge):
    o = json.loads(message["Body"])
    with db:
        c = db.execute("INSERT OR IGNORE INTO charged VALUES (?)", [o["order"]])
    if c.rowcount:
        try:
            charge(o["customer"], o["cents"])
        except Exception:
            with db:
                db.execute("DELETE FROM charged")
            raise
