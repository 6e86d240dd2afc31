# anomaly: Stopped early
# It must keep running; this stops after 30 s of silence.
from kafka import KafkaConsumer


def consume(servers, topic, group, handle):
    with KafkaConsumer(
        topic,
        bootstrap_servers=servers,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        consumer_timeout_ms=30_000,
    ) as consumer:
        for record in consumer:
            handle(record.value)
            consumer.commit()
