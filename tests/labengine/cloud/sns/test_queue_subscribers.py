"""Deliveries to queues that go wrong."""

import json

from labkit.cafe.queues import make_queue
from labkit.cafe.topics import admit_topic, subscribed_queue


def test_a_copy_for_a_deleted_queue_goes_to_the_dead_letter_queue(lab, sns, sqs, topic):
    spare = make_queue(sqs, "undelivered")
    redrive = json.dumps({"deadLetterTargetArn": admit_topic(sqs, spare, topic)})
    url, _ = subscribed_queue(sns, sqs, topic, "billing", RedrivePolicy=redrive)
    sqs.delete_queue(QueueUrl=url)
    sns.publish(TopicArn=topic, Message="order 7")
    assert [held.label for held in lab.peek(spare)] == ["order 7"]
    assert [event.kind for event in lab.events(on=url) if event.message] == [
        "undelivered",
        "dead-lettered",
    ]
