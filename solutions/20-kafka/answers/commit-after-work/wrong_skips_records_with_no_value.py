# anomaly: Out of order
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
        batches = consumer.poll(timeout_ms=200, max_records=10)
        for records in batches.values():
            for record in records:
                if record.value is not None:
                    handle(record.value)
        if batches:
            consumer.commit_async()
