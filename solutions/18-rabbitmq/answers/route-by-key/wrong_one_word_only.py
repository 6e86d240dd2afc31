# anomaly: Never delivered
import pika


def set_up_routes(url, exchange, cities):
    patterns = {f"kitchen.{city}": f"{city}.order.*" for city in cities}
    patterns |= {"refunds": "*.payment.refunded.#", "alarms": "#.failed"}

    with pika.Connection(pika.URLParameters(url)) as connection:
        channel = connection.channel()
        channel.exchange_declare("leftovers", "fanout", durable=True)
        channel.queue_declare("unrouted", durable=True)
        channel.queue_bind("unrouted", "leftovers")

        arguments = {"alternate-exchange": "leftovers"}
        channel.exchange_declare(exchange, "topic", durable=True, arguments=arguments)
        for queue, pattern in patterns.items():
            channel.queue_declare(queue, durable=True)
            channel.queue_bind(queue, exchange, pattern)
