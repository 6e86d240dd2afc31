# anomaly: Acknowledged too early
from kafka import KafkaConsumer


def consume(servers, topic, group, handle):
    consumer = KafkaConsumer(
        topic,
        bootstrap_servers=servers,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    )
    for record in consumer:
        consumer.commit()
        handle(record.value)
