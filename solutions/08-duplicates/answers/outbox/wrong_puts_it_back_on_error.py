# anomaly: Never delivered
import json


def place_order(db, number, item):
    body = json.dumps({"order": number, "item": item})
    with db:
        db.execute("INSERT INTO orders VALUES (?, ?)", [number, item])
        db.execute("INSERT INTO outbox (body) VALUES (?)", [body])


def relay(db, sqs, queue_url):
    for row, body in db.execute("SELECT id, body FROM outbox ORDER BY id").fetchall():
        with db:
            db.execute("DELETE FROM outbox WHERE id = ?", [row])
        try:
            sqs.send_message(QueueUrl=queue_url, MessageBody=body)
        except Exception:
            with db:
                db.execute("INSERT INTO outbox (body) VALUES (?)", [body])
            raise
