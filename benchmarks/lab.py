"""The lab: time to a first message, its speed beside two peers in the same run, and long polls.

Both sides of a ratio get the same kind of client, which makes one call at a time, and they take
turns in short rounds. A ratio is the median of the rounds'.
"""

import itertools
import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import boto3

from benchmarks import Row, _long_polls, seconds
from benchmarks._ministack import MINISTACK
from benchmarks._stock import STOCK
from labengine import processes
from labengine.accounts import sessions
from labkit import paths
from labkit.cafe.queues import attribute, make_queue
from labkit.lab import Account

FIRST_MESSAGE = """
import time
start = time.perf_counter()
from labkit import Lab
sqs = Lab().client("sqs")
url = sqs.create_queue(QueueName="orders")["QueueUrl"]
sqs.send_message(QueueUrl=url, MessageBody="latte")
assert sqs.receive_message(QueueUrl=url)["Messages"]
print(time.perf_counter() - start)
"""
ANYONE = {"Statement": {"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}}
_names = (f"round-{number}" for number in itertools.count())


class Clients(NamedTuple):
    sqs: Any
    sns: Any


type Rate = Callable[[Clients, int], float]


def lab_clients(endpoint: str, *credentials: str) -> Clients:
    """The kind that `lab.client` makes."""
    return Clients(*(sessions.client(name, endpoint, *credentials) for name in Clients._fields))


def plain_clients(endpoint: str, *credentials: str) -> Clients:
    session = boto3.Session(*credentials, region_name="us-east-1")
    return Clients(*(session.client(name, endpoint_url=endpoint) for name in Clients._fields))


def first_message(stopped: bool) -> float:
    if stopped:
        processes.stop("localstack")
    return float(subprocess.check_output([sys.executable, "-c", FIRST_MESSAGE]))


def sends(clients: Clients, count: int, size: int = 100) -> float:
    url = make_queue(clients.sqs, next(_names))

    def send() -> None:
        for _ in range(count):
            clients.sqs.send_message(QueueUrl=url, MessageBody="x" * size)

    return count / seconds(send)


def receives_and_deletes(clients: Clients, count: int) -> float:
    sqs, url = clients.sqs, make_queue(clients.sqs, next(_names))
    entries = [{"Id": str(n), "MessageBody": "x" * 100} for n in range(10)]
    for _ in range(count // 10):
        sqs.send_message_batch(QueueUrl=url, Entries=entries)

    def consume() -> None:
        for _ in range(count):
            [message] = sqs.receive_message(QueueUrl=url)["Messages"]
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])

    return count / seconds(consume)


def publishes(clients: Clients, count: int, batch: int = 1) -> float:
    """To three queues, until the last copy has arrived."""
    sqs, sns = clients
    topic = sns.create_topic(Name=next(_names))["TopicArn"]
    urls = [make_queue(sqs, next(_names), Policy=ANYONE) for _ in range(3)]
    for url in urls:
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=attribute(sqs, url, "QueueArn"))
    entries = [{"Id": str(n), "Message": json.dumps({"order": n})} for n in range(batch)]

    def publish() -> None:
        for number in range(count // batch):
            if batch == 1:
                sns.publish(TopicArn=topic, Message=json.dumps({"order": number}))
            else:
                sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=entries)
        for url in urls:
            while int(attribute(sqs, url, "ApproximateNumberOfMessages")) < count:
                pass

    return count / seconds(publish)


def compare(rate: Rate, ours: Clients, theirs: Clients, count: int, rounds: int) -> str:
    for clients in (ours, theirs):
        rate(clients, 20)  # load the services
    pairs = [(rate(ours, count), rate(theirs, count)) for _ in range(rounds)]
    ratio = statistics.median(first / second for first, second in pairs)
    first, second = (statistics.median(side) for side in zip(*pairs, strict=True))
    return f"{first:,.0f} against {second:,.0f}: {ratio:.2f}x"


def address_of(peer: processes.Recipe) -> tuple[str, str, str, str]:
    return f"http://127.0.0.1:{processes.ensure(peer).ports['aws']}", "test", "test", "test"


def against_ministack(lab: tuple[str, ...]) -> Iterator[Row]:
    peer = address_of(MINISTACK)
    for kind, make in [("the lab's client", lab_clients), ("plain boto3", plain_clients)]:
        for title, rate in [
            ("Sends", sends),
            ("Receives and deletes", receives_and_deletes),
            ("Publishes to three queues", publishes),
        ]:
            measured = compare(rate, make(*lab), make(*peer), count=200, rounds=7)
            yield Row(f"{title} a second, with {kind}, against ministack", measured, "1.2x")
    processes.stop(MINISTACK.name)


def against_stock(lab: tuple[str, ...]) -> Iterator[Row]:
    trials: list[tuple[str, Rate, str]] = [
        ("Publishes to three queues", publishes, "5x"),
        ("Messages published to three queues in tens", partial(publishes, batch=10), "5x"),
        ("Sends of 100 bytes", sends, "3x"),
        ("Sends of 100 kB", partial(sends, size=100_000), "3x"),
    ]
    ours, theirs = plain_clients(*lab), plain_clients(*address_of(STOCK))
    for title, rate, target in trials:
        measured = compare(rate, ours, theirs, count=60, rounds=3)
        yield Row(f"{title} a second, with plain boto3, against stock", measured, target)
    processes.stop(STOCK.name)


def measure() -> Iterator[Row]:
    what = "From `import labkit` to a first message"
    shutil.rmtree(paths.home() / "servers", ignore_errors=True)  # with an earlier subject's cache
    yield Row(f"{what}, first start ever", f"{first_message(stopped=True):.1f} s")
    for state, target in (("stopped", "3 s"), ("running", "0.5 s")):
        times = [first_message(stopped=state == "stopped") for _ in range(3)]
        yield Row(f"{what}, lab {state}", f"{statistics.median(times):.2f} s", target)

    with Account() as account:
        lab = (account.endpoint, *account.credentials().values())
        yield from against_ministack(lab)
        yield from against_stock(lab)
    yield from _long_polls.rows(1000, target="1,000")
    yield from _long_polls.rows(4000)
