# anomaly: Never delivered
import json


def place_order(db, number, item):
    with db:
        db.execute("INSERT INTO orders VALUES (?, ?)", [number, item])


def relay(db, sqs, queue_url):
    db.execute("CREATE TABLE IF NOT EXISTS sent (id INTEGER)")
    newer = "SELECT * FROM orders WHERE id > (SELECT IFNULL(MAX(id), 0) FROM sent) ORDER BY id"
    for number, item in db.execute(newer).fetchall():
        body = json.dumps({"order": number, "item": item})
        sqs.send_message(QueueUrl=queue_url, MessageBody=body)
        with db:
            db.execute("INSERT INTO sent VALUES (?)", [number])
