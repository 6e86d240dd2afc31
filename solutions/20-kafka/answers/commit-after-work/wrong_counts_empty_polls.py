# anomaly: Stopped early
from kafka import KafkaConsumer


def consume(servers, topic, group, handle):
    consumer = KafkaConsumer(
        topic,
        bootstrap_servers=servers,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    )
    empty = 0
    while empty < 1500:
        batches = consumer.poll(timeout_ms=200, max_records=10)
        empty = 0 if batches else empty + 1
        for records in batches.values():
            for record in records:
                handle(record.value)
        if batches:
            consumer.commit_async()
