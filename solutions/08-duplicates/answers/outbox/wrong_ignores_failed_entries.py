# anomaly: Never delivered
import json


def place_order(db, number, item):
    body = json.dumps({"order": number, "item": item})
    with db:
        db.execute("INSERT INTO orders VALUES (?, ?)", [number, item])
        db.execute("INSERT INTO outbox (body) VALUES (?)", [body])


def relay(db, sqs, queue_url):
    while rows := db.execute("SELECT id, body FROM outbox LIMIT 10").fetchall():
        entries = [{"Id": str(row), "MessageBody": body} for row, body in rows]
        sqs.send_message_batch(QueueUrl=queue_url, Entries=entries)
        db.executemany("DELETE FROM outbox WHERE id = ?", ([sent["Id"]] for sent in entries))
        db.commit()
