# anomaly: Never delivered
from kafka import KafkaConsumer, KafkaProducer, TopicPartition


def replay(servers, source, target, since_ms):
    consumer = KafkaConsumer(bootstrap_servers=servers)
    producer = KafkaProducer(bootstrap_servers=servers)
    partitions = [TopicPartition(source, n) for n in consumer.partitions_for_topic(source)]
    consumer.assign(partitions)
    consumer.seek_to_beginning()
    ends = consumer.end_offsets(partitions)
    while any(consumer.position(partition) < end for partition, end in ends.items()):
        for records in consumer.poll(timeout_ms=100).values():
            for record in records:
                if record.timestamp >= since_ms:
                    producer.send(target, key=record.key, value=record.value)
    producer.flush()
