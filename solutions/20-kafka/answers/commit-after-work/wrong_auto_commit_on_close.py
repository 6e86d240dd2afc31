# anomaly: Acknowledged too early
from kafka import KafkaConsumer


def consume(servers, topic, group, handle):
    consumer = KafkaConsumer(
        topic, bootstrap_servers=servers, group_id=group, auto_offset_reset="earliest"
    )
    try:
        for record in consumer:
            handle(record.value)
            consumer.commit()
    finally:
        consumer.close()
