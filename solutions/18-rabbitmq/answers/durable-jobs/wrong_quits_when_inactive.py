# anomaly: Stopped early
import threading
from functools import partial

import pika


def open_queue(url, queue):
    channel = pika.BlockingConnection(pika.URLParameters(url)).channel()
    arguments = {"x-queue-type": "quorum", "x-delivery-limit": 2}
    channel.queue_declare(queue, durable=True, arguments=arguments)
    return channel


def submit(url, queue, jobs):
    channel = open_queue(url, queue)
    channel.confirm_delivery()
    for job in jobs:
        channel.basic_publish("", queue, job)


def work(url, queue, handle):
    channel = open_queue(url, queue)

    def convert(tag, body):
        try:
            handle(body)
            reply = channel.basic_ack
        except Exception:
            reply = channel.basic_reject
        channel.connection.add_callback_threadsafe(partial(reply, tag))

    channel.basic_qos(prefetch_count=1)
    for delivery, _, body in channel.consume(queue, inactivity_timeout=300):
        if delivery is None:
            return
        threading.Thread(target=convert, args=(delivery.delivery_tag, body)).start()
