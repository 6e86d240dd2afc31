import threading

import stomp


def forward(source, target):
    basement = stomp.Connection12([source["address"]])
    cloud = stomp.Connection12([target["address"]], heartbeats=(0, 4000))
    broken = threading.Event()

    class Invoices(stomp.ConnectionListener):
        def on_message(self, frame):
            headers = {"persistent": "true", "receipt": frame.headers["ack"]}
            cloud.send(target["queue"], frame.body, headers=headers)

    class Receipts(stomp.ConnectionListener):
        def on_receipt(self, frame):
            basement.ack(frame.headers["receipt-id"])

        def on_disconnected(self):
            broken.set()

    basement.set_listener("", Invoices())
    cloud.set_listener("", Receipts())
    cloud.connect(target["user"], target["password"], wait=True)
    basement.connect(source["user"], source["password"], wait=True)
    basement.subscribe(source["queue"], id="1", ack="client-individual")
    broken.wait()
