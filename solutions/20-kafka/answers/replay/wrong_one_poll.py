# anomaly: Never delivered
from kafka import KafkaConsumer, KafkaProducer, TopicPartition


def replay(servers, source, target, since_ms):
    consumer = KafkaConsumer(bootstrap_servers=servers)
    producer = KafkaProducer(bootstrap_servers=servers)
    partitions = [TopicPartition(source, n) for n in consumer.partitions_for_topic(source)]
    consumer.assign(partitions)
    consumer.seek_to_beginning()
    sends = []
    if partitions:
        for records in consumer.poll(timeout_ms=5000).values():
            for record in records:
                if record.timestamp >= since_ms:
                    sends.append(producer.send(target, key=record.key, value=record.value))
    for send in sends:
        send.get()
