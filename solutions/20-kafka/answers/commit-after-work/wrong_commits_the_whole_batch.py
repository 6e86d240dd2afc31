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
    while True:
        for records in consumer.poll(timeout_ms=200).values():
            for record in records:
                handle(record.value)
                consumer.commit()
