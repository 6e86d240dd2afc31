# anomaly: Message lost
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
    cloud, _, receipts = connect(target)
    basement, invoices, _ = connect(source)
    basement.subscribe(source["queue"], id="bridge")
    while True:
        invoice = invoices.get()
        cloud.send(target["queue"], invoice.body, persistent="true", receipt="stored")
        receipts.get(timeout=4)
