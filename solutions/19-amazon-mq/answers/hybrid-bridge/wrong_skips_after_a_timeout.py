# anomaly: Stalled
from queue import Queue

import stomp


def connect(broker):
    messages, receipts, listener = Queue(), Queue(), stomp.ConnectionListener()
    listener.on_message, listener.on_receipt = messages.put, receipts.put
    connection = stomp.Connection([broker["address"]], auto_content_length=False)
    connection.set_listener("bridge", listener)
    connection.connect(broker["user"], broker["password"], wait=True)
    return connection, messages, receipts


def forward(source, target):
    near, messages, _ = connect(source)
    far, _, receipts = connect(target)
    near.subscribe(source["queue"], id="in", ack="client-individual")
    while True:
        frame = messages.get()
        far.send(target["queue"], frame.body, persistent="true", receipt="sent")
        try:
            receipts.get(timeout=2)
        except Exception:
            continue
        near.ack(frame.headers["message-id"], frame.headers["subscription"])
