# anomaly: Never acknowledged
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition


def consume(servers, topic, group, handle):
    consumer = KafkaConsumer(
        topic,
        bootstrap_servers=servers,
        group_id=group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    )
    for record in consumer:
        handle(record.value)
        partition = TopicPartition(topic, record.partition)
        consumer.commit({partition: OffsetAndMetadata(record.offset, "", -1)})
