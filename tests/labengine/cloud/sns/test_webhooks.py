"""Deliveries over HTTP."""

import json
import threading

import pytest
import urllib3

from labkit.cafe.endpoint import Endpoint
from labkit.cafe.queues import attribute, make_queue
from labkit.cafe.topics import admit_topic
from labkit.lab import Account


def retries(**policy):
    return json.dumps({"healthyRetryPolicy": policy})


def failures(lab):
    return [event.time for event in lab.events("failed")]


def test_a_server_hears_nothing_until_it_visits_the_link(lab, sns, topic, endpoint):
    sns.subscribe(TopicArn=topic, Protocol="http", Endpoint=endpoint.url)
    request = endpoint.next_post()
    sns.publish(TopicArn=topic, Message="early")
    assert urllib3.request("GET", json.loads(request.body)["SubscribeURL"]).status == 200
    sns.publish(TopicArn=topic, Message="late")
    assert endpoint.next_post().headers["content-type"] == "text/plain; charset=UTF-8"
    assert {event.label for event in lab.events("delivered")} == {"confirmation request", "late"}
    assert endpoint.messages() == ["late"]


def test_by_default_three_retries_take_a_minute(lab, sns, topic, endpoint):
    endpoint.subscribe(sns, topic)
    endpoint.up = False
    sns.publish(TopicArn=topic, Message="hello")
    lab.skip(hours=1)
    assert failures(lab) == [0, 20, 40, 60]
    assert [event.time for event in lab.events("dropped")] == [60]


def test_retries_go_through_the_policys_four_phases(lab, sns, topic, endpoint):
    phases = {"numNoDelayRetries": 1, "numMinDelayRetries": 1, "numMaxDelayRetries": 1}
    policy = retries(minDelayTarget=10, maxDelayTarget=30, numRetries=6, **phases)
    endpoint.subscribe(sns, topic, DeliveryPolicy=policy)
    endpoint.handler = lambda *_: 503
    sns.publish(TopicArn=topic, Message="hello")
    lab.skip(hours=1)
    assert failures(lab) == [0, 0, 10, 20, 40, 70, 100]


def test_a_topics_policy_applies_where_the_subscription_has_none(lab, sns, endpoint):
    policy = json.dumps({"http": {"defaultHealthyRetryPolicy": {"numRetries": 1}}})
    topic = sns.create_topic(Name="terse", Attributes={"DeliveryPolicy": policy})["TopicArn"]
    endpoint.subscribe(sns, topic)
    endpoint.up = False
    sns.publish(TopicArn=topic, Message="hello")
    lab.skip(hours=1)
    assert failures(lab) == [0, 20]


@pytest.mark.parametrize(("status", "tries"), [(204, 1), (302, 1), (404, 1), (429, 4), (500, 4)])
def test_only_server_errors_and_throttling_are_retried(lab, sns, topic, endpoint, status, tries):
    endpoint.subscribe(sns, topic)
    endpoint.handler = lambda *_: status
    sns.publish(TopicArn=topic, Message="hello")
    lab.skip(hours=1)
    assert endpoint.messages() == ["hello"] * tries


def test_retries_end_with_the_subscription(lab, sns, topic, endpoint):
    subscription = endpoint.subscribe(sns, topic)
    endpoint.handler = lambda *_: 500
    sns.publish(TopicArn=topic, Message="hello")
    lab.skip(25)
    sns.unsubscribe(SubscriptionArn=subscription)
    lab.skip(hours=1)
    assert endpoint.messages() == ["hello"] * 2


@pytest.mark.parametrize("admitted", [True, False])
def test_a_dead_letter_queue_keeps_what_it_admits(lab, sns, sqs, topic, endpoint, admitted):
    url = make_queue(sqs, "undelivered")
    arn = admit_topic(sqs, url, topic) if admitted else attribute(sqs, url, "QueueArn")
    endpoint.subscribe(sns, topic, RedrivePolicy=json.dumps({"deadLetterTargetArn": arn}))
    endpoint.up = False
    sns.publish(TopicArn=topic, Message="hello")
    lab.skip(59)
    assert lab.peek(url) == []
    lab.skip(1)
    assert [held.label for held in lab.peek(url)] == ["hello"] * admitted
    assert len(lab.events("dropped")) == (not admitted)


@pytest.mark.parametrize(
    "policy",
    [
        retries(numRetries=101),
        retries(minDelayTarget=0),
        retries(minDelayTarget=30),
        retries(minDelayTarget=1201, maxDelayTarget=1201),
        retries(numNoDelayRetries=4),
        retries(backoffFunction="steep"),
        "[]",
        "soon",
    ],
)
def test_a_policy_past_the_limits_is_refused(sns, topic, endpoint, policy):
    with pytest.raises(sns.exceptions.InvalidParameterException, match="DeliveryPolicy"):
        endpoint.subscribe(sns, topic, DeliveryPolicy=policy)


def test_hung_deliveries_hold_up_nobody_else_and_time_out(lab, sns, topic, endpoint):
    released = threading.Event()
    endpoint.subscribe(sns, topic, DeliveryPolicy=retries(numRetries=0))
    endpoint.handler = lambda *_: released.wait() and 200
    try:
        for n in range(12):
            sns.publish(TopicArn=topic, Message=f"order {n}")
        with Account("stopped") as other, Endpoint() as healthy:
            theirs = other.client("sns")
            their_topic = theirs.create_topic(Name="news")["TopicArn"]
            healthy.subscribe(theirs, their_topic)
            theirs.publish(TopicArn=their_topic, Message="hello")
            other.now()
            assert healthy.messages() == ["hello"]
        assert len(lab.events("dropped")) == 12
    finally:
        released.set()
