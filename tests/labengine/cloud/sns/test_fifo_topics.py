"""Deduplication, the archive, and filters in the trace."""

import json
from datetime import UTC, datetime

import pytest

from labkit.cafe.topics import subscribed_queue


@pytest.fixture
def fifo(sns):
    attributes = {"FifoTopic": "true", "ArchivePolicy": '{"MessageRetentionPeriod": "2"}'}
    return sns.create_topic(Name="prices.fifo", Attributes=attributes)["TopicArn"]


def publish(sns, topic, text, group="tea"):
    ids = {"MessageGroupId": group, "MessageDeduplicationId": text}
    return sns.publish(TopicArn=topic, Message=text, **ids)["MessageId"]


def since(lab, seconds):
    start = datetime.fromtimestamp(lab.epoch + seconds, UTC).isoformat()
    return json.dumps({"PointType": "Timestamp", "StartingPoint": start})


def labels(lab, url):
    return [held.label for held in lab.peek(url)]


def test_the_topic_drops_a_resend_for_five_minutes(lab, sns, sqs, fifo):
    url, _ = subscribed_queue(sns, sqs, fifo, "standard")
    first = publish(sns, fifo, "a")
    lab.skip(299)
    assert publish(sns, fifo, "a", group="coffee") == first
    assert labels(lab, url) == ["a"]
    lab.skip(1)
    publish(sns, fifo, "a")
    assert labels(lab, url) == ["a", "a"]


def test_a_batch_is_deduplicated_by_content(lab, sns, sqs):
    attributes = {"FifoTopic": "true", "ContentBasedDeduplication": "true"}
    topic = sns.create_topic(Name="taps.fifo", Attributes=attributes)["TopicArn"]
    url, _ = subscribed_queue(sns, sqs, topic, "standard")
    entries = [{"Id": str(n), "Message": m, "MessageGroupId": "g"} for n, m in enumerate("aba")]
    sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=entries)
    assert labels(lab, url) == ["a", "b"]


def test_only_queues_may_subscribe_to_a_fifo_topic(sns, fifo):
    with pytest.raises(sns.exceptions.InvalidParameterException, match="protocol"):
        sns.subscribe(TopicArn=fifo, Protocol="email", Endpoint="manager@cafe.example")


def test_a_late_subscriber_replays_from_a_moment_and_then_hears_the_news(lab, sns, sqs, fifo):
    for text in "abbc":
        publish(sns, fifo, text)
        lab.skip(60)
    url, _ = subscribed_queue(sns, sqs, fifo, "late", ReplayPolicy=since(lab, 60))
    publish(sns, fifo, "d")
    envelopes = [json.loads(held.body) for held in lab.peek(url)]
    assert [(e["Message"], "Replayed" in e) for e in envelopes] == [
        ("b", True),
        ("c", True),
        ("d", False),
    ]
    assert datetime.fromisoformat(envelopes[0]["Timestamp"]).timestamp() == lab.epoch + 60


def test_a_replay_has_only_what_is_still_kept_and_passes_the_filter(lab, sns, sqs, fifo):
    publish(sns, fifo, '{"n":1}')
    lab.skip(days=2, seconds=1)
    publish(sns, fifo, '{"n":2}')
    publish(sns, fifo, '{"n":3}')
    wanted = {"FilterPolicy": '{"n": [1, 3]}', "FilterPolicyScope": "MessageBody"}
    url, subscription = subscribed_queue(sns, sqs, fifo, "late.fifo", **wanted)
    sns.set_subscription_attributes(
        SubscriptionArn=subscription, AttributeName="ReplayPolicy", AttributeValue=since(lab, 0)
    )
    assert labels(lab, url) == ["n 3"]
    assert [event.label for event in lab.events("filtered out")] == ["n 2"]


@pytest.mark.parametrize(("name", "days"), [("plain", 1), ("a.fifo", 0), ("a.fifo", 366)])
def test_an_archive_past_the_limits_is_refused(sns, name, days):
    attributes = {"FifoTopic": str(name.endswith(".fifo")).lower()}
    attributes["ArchivePolicy"] = json.dumps({"MessageRetentionPeriod": days})
    with pytest.raises(sns.exceptions.InvalidParameterException, match="ArchivePolicy"):
        sns.create_topic(Name=name, Attributes=attributes)


def test_a_replay_needs_an_archive(lab, sns, sqs, topic):
    with pytest.raises(sns.exceptions.InvalidParameterException, match="no ArchivePolicy"):
        subscribed_queue(sns, sqs, topic, "late", ReplayPolicy=since(lab, 0))


def test_a_resent_batch_gets_the_first_ones_ids(sns):
    settings = {"FifoTopic": "true", "ContentBasedDeduplication": "true"}
    topic = sns.create_topic(Name="prices.fifo", Attributes=settings)["TopicArn"]

    def publish(texts):
        entries = [{"Id": text, "Message": text, "MessageGroupId": "g"} for text in texts]
        return sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=entries)["Successful"]

    first, again = publish("ab"), publish("abc")
    assert again[:2] == first
    assert len({entry["MessageId"] for entry in again}) == 3
