# anomaly: Unexpected message
import pika


def set_up_routes(url, exchange, cities):
    patterns = {f"kitchen.{city}": f"{city}.order.#" for city in cities}
    patterns |= {"refunds": "*.payment.refunded.#", "alarms": "#.failed", "unrouted": "#"}

    with pika.Connection(pika.URLParameters(url)) as connection:
        channel = connection.channel()
        channel.exchange_declare(exchange, "topic", durable=True)
        for queue, pattern in patterns.items():
            channel.queue_declare(queue, durable=True)
            channel.queue_bind(queue, exchange, pattern)
