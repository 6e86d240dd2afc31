# anomaly: Processed twice
from kafka import KafkaConsumer, OffsetAndMetadata


def consume(servers, topic, group, handle):
    consumer = KafkaConsumer(
        topic,
        bootstrap_servers=servers,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    )
    handled = 0
    while True:
        for partition, records in consumer.poll(timeout_ms=200).items():
            for record in records:
                handle(record.value)
                handled += 1
                if handled % 10 == 0:
                    consumer.commit({partition: OffsetAndMetadata(record.offset + 1, "", -1)})
        consumer.commit()
