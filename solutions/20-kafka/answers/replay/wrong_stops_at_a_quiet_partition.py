# anomaly: Never delivered
from kafka import KafkaConsumer, KafkaProducer, TopicPartition


def replay(servers, source, target, since_ms):
    with (
        KafkaConsumer(bootstrap_servers=servers) as consumer,
        KafkaProducer(bootstrap_servers=servers) as producer,
    ):
        for number in consumer.partitions_for_topic(source):
            place = TopicPartition(source, number)
            start = consumer.offsets_for_times({place: since_ms})[place]
            if start is None:
                break
            end = consumer.end_offsets([place])[place]
            consumer.assign([place])
            consumer.seek(place, start.offset)
            while consumer.position(place) < end:
                for record in consumer.poll(timeout_ms=100).get(place, []):
                    producer.send(target, key=record.key, value=record.value).get()
