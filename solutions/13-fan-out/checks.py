"""Scenarios for chapter 13."""

import json
from itertools import cycle, islice

from labkit.cafe.queues import attribute
from labkit.cafe.topics import subscribed_queue
from labkit.kernel import Anomaly, Arrivals, Exercise, Limits, Run, ranges, rules, show
from labkit.lab import Account

fan_out = Exercise(
    "fan-out",
    function="build_fanout",
    lesson="13-fan-out#The plan",
    limits=Limits(calls=3000),
    hints=[
        "Each queue needs three things: to exist, to let the topic send to it, and to be "
        "subscribed. Subscriptions and policies name a queue by its ARN, not its URL.",
        "The policy allows `sqs:SendMessage` to the service `sns.amazonaws.com`. That is every "
        "topic in the world, until a `Condition` narrows it down.",
        'Use the condition `{"ArnEquals": {"aws:SourceArn": topic_arn}}`, and subscribe with '
        '`Attributes={"RawMessageDelivery": "true"}`.',
    ],
)


def fan(run: Run, names: list[str], bodies: list[str], topic_name: str = "") -> tuple[str, dict]:
    """Have the answer build a fan-out, and publish. Returns the topic, and the URLs by name."""
    sns, sqs = run.client("sns"), run.client("sqs")
    topic = sns.create_topic(Name=topic_name or f"uploads-{run.random.randint(2, 99)}")["TopicArn"]
    returned = run.answer.call(sns, sqs, topic, names)
    made = {url.rpartition("/")[2]: url for url in sqs.list_queues().get("QueueUrls", [])}
    for name in (name for name in names if name not in made):
        raise Anomaly("Queue missing", f"There is no queue named `{name}`.")
    urls = {name: made[name] for name in names}
    rules.returns(returned, urls, f"For the names {show(names)}")
    for body in bodies:
        sns.publish(TopicArn=topic, Message=body)
    for url in urls.values():
        advice = {"Never delivered": "Is that queue subscribed, and to everything?"}
        Arrivals(run, url, bodies, advice=advice).expect(rules.exactly_once)
    return topic, urls


@fan_out.scenario("three queues each get a photo, and other topics try to send")
def three_queues(run: Run) -> None:
    names = run.random.sample(["thumbnail", "mobile", "web", "print", "archive", "menu-board"], 3)
    topic, urls = fan(run, names, [f"photo {run.random.randint(2, 99)}"])
    name, sqs, ours = topic.rpartition(":")[2], run.client("sqs"), run.client("sns", "another team")
    stranger = run.cleanup.enter_context(Account("stopped")).client("sns", "a stranger")
    for sns, other in [(ours, f"{name}-test"), (ours, name.upper()), (stranger, name)]:
        rival = sns.create_topic(Name=other)["TopicArn"]
        for url in urls.values():
            sns.subscribe(TopicArn=rival, Protocol="sqs", Endpoint=attribute(sqs, url, "QueueArn"))
        sns.publish(TopicArn=rival, Message="junk")
        for queue in (q for q in names if any(held.label == "junk" for held in run.lab.peek(q))):
            story = f"The topic is `{name}`. `junk` was published to `{other}` in "
            story += f"{'your' if sns is ours else 'another'} account, and `{queue}` let it in."
            raise Anomaly("Open to strangers", story, "junk")


NAMES = ranges.several(ranges.names("web", inside=["fifo"]))


@fan_out.scenario("any names, and any messages", names=NAMES, bodies=ranges.several(ranges.text()))
def any_names(run: Run, names: list[str], bodies: list[str]) -> None:
    fan(run, names, bodies, ranges.padded("uploads_", 256))


@fan_out.scenario("any number of queues", count=ranges.counts(most=101, page=100))
def any_number(run: Run, count: int) -> None:
    fan(run, [f"screen-{n}" for n in range(count)], ["photo 1"])


s3_event_keys = Exercise(
    "s3-event-keys",
    function="uploaded_keys",
    lesson="13-fan-out#What arrives",
    hints=[
        "Work from the outside in: the envelope if there is one, then the list of records if there "
        "is one, then each record's key.",
        "In an envelope, `Message` is a string that holds more JSON. The test event has no "
        "`Records`. A key is encoded as in a web form, so a space has become `+`.",
        'Parse the body, and parse its `"Message"` if it has one. For each record in '
        '`event.get("Records", [])`, apply `urllib.parse.unquote_plus`, once, to '
        '`record["s3"]["object"]["key"]`.',
    ],
)

KEYS = (
    ranges.text("photo", words=["TestEvent Message Records Type Notification TopicArn.png"])
    .plus("café+crème 50%20off&a=b.png", "A file's name can hold `+` and `%` of its own.")
    .plus(ranges.padded("menu/", 1024), "A key can have 1,024 bytes.")
    .plus("menu/", "A folder made in the console is an empty object whose key ends in a slash.")
)


def real_events(run: Run, keys: list[str]) -> dict[str, list[str]]:
    """Upload to a real bucket. Returns the bodies that arrive in each form, test event first."""
    s3, sns, sqs = (run.client(service) for service in ("s3", "sns", "sqs"))
    allow = {"Effect": "Allow", "Principal": "*", "Action": "sns:Publish", "Resource": "*"}
    settings = {"Policy": json.dumps({"Statement": allow})}
    topic = sns.create_topic(Name="uploads", Attributes=settings)["TopicArn"]
    subscribed_queue(sns, sqs, topic, "raw", RawMessageDelivery="true")
    subscribed_queue(sns, sqs, topic, "enveloped")
    s3.create_bucket(Bucket=(bucket := f"photos-{run.lab.account_id}"))
    notify = {"TopicConfigurations": [{"TopicArn": topic, "Events": ["s3:ObjectCreated:*"]}]}
    s3.put_bucket_notification_configuration(Bucket=bucket, NotificationConfiguration=notify)
    for key in keys:
        s3.put_object(Bucket=bucket, Key=key, Body=b"" if key.endswith("/") else b"a photo")
    return {form: [held.body for held in run.lab.peek(form)] for form in ("raw", "enveloped")}


@s3_event_keys.scenario("uploads with any key, and S3's test event", keys=ranges.several(KEYS))
def any_key(run: Run, keys: list[str]) -> None:
    for form, (test, *uploads) in real_events(run, keys).items():
        for key, body in zip(keys, uploads, strict=True):
            rules.returns(run.answer.call(body), [key], f"For the {form} event of one upload")
        rules.returns(run.answer.call(test), [], f"For the {form} test event")


@s3_event_keys.scenario("any number of records in one event", count=ranges.counts(least=1))
def any_records(run: Run, count: int) -> None:
    keys = [f"{drink}-{run.random.randint(2, 99)}.jpg" for drink in ("mocha", "chai")]
    bodies, ways = real_events(run, keys), ["CompleteMultipartUpload", "Copy", "Post", "Put"]
    records = [json.loads(body)["Records"][0] for body in bodies["raw"][1:]]
    pairs = islice(zip(cycle(records), cycle(ways)), count)
    event = json.dumps({"Records": [r | {"eventName": f"ObjectCreated:{way}"} for r, way in pairs]})
    what = f"For an event of {count:,} `ObjectCreated` record(s), by {', '.join(ways[:count])}"
    for body in (event, json.dumps(json.loads(bodies["enveloped"][1]) | {"Message": event})):
        rules.returns(run.answer.call(body), list(islice(cycle(keys), count)), what)
