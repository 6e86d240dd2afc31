# anomaly: Out of order
from kafka import KafkaConsumer


def consume(servers, topic, group, handle):
    consumer = KafkaConsumer(
        topic, bootstrap_servers=servers, group_id=group, enable_auto_commit=False
    )
    for record in consumer:
        handle(record.value)
        consumer.commit()
