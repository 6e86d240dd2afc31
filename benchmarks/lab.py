"""The lab: time to a first message, and its speed beside stock LocalStack's in the same run."""

import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks import Row, seconds
from benchmarks._stock import STOCK, stock_clients
from labengine import processes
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


def first_message(stopped: bool) -> float:
    if stopped:
        processes.stop("localstack")
    return float(subprocess.check_output([sys.executable, "-c", FIRST_MESSAGE]))


def sends_a_second(client: Callable[[str], Any], size: int, count: int) -> float:
    sqs = client("sqs")
    url = make_queue(sqs, f"sends-{size}-{count}")

    def send() -> None:
        for _ in range(count):
            sqs.send_message(QueueUrl=url, MessageBody="x" * size)

    return count / seconds(send)


def deliveries_a_second(client: Callable[[str], Any], batch: int, count: int) -> float:
    """Publishing to three queues, until the last copy has arrived."""
    sns, sqs = client("sns"), client("sqs")
    topic = sns.create_topic(Name=f"orders-{batch}-{count}")["TopicArn"]
    urls = [make_queue(sqs, f"copy-{n}-{batch}-{count}", Policy=ANYONE) for n in range(3)]
    for url in urls:
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=attribute(sqs, url, "QueueArn"))
    entries = [{"Id": str(n), "Message": json.dumps({"order": n})} for n in range(batch)]

    def publish() -> None:
        for _ in range(count // batch):
            if batch == 1:
                sns.publish(TopicArn=topic, Message=entries[0]["Message"])
            else:
                sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=entries)
        for url in urls:
            while int(attribute(sqs, url, "ApproximateNumberOfMessages")) < count:
                pass

    return 3 * count / seconds(publish)


def measure() -> Iterator[Row]:
    what = "From `import labkit` to a first message"
    shutil.rmtree(paths.home() / "servers", ignore_errors=True)  # with an earlier subject's cache
    yield Row(f"{what}, first start ever", f"{first_message(stopped=True):.1f} s")
    for state, target in (("stopped", "3 s"), ("running", "0.5 s")):
        times = [first_message(stopped=state == "stopped") for _ in range(5)]
        yield Row(f"{what}, lab {state}", f"{statistics.median(times):.2f} s", target)

    lab, stock = Account().client, stock_clients()
    for title, rate, size, count, target in [
        ("Sends a second, 100 bytes", sends_a_second, 100, 2000, "3x"),
        ("Sends a second, 100 kB", sends_a_second, 100_000, 1000, "3x"),
        ("Fan-out deliveries a second, single publishes", deliveries_a_second, 1, 500, "5x"),
        ("Fan-out deliveries a second, batches of 10", deliveries_a_second, 10, 2000, "5x"),
    ]:
        rates = []
        for client in (lab, stock):
            rate(client, size, 20)  # load the services
            rates.append(rate(client, size, count))
        ours, theirs = rates
        yield Row(title, f"{ours:,.0f} against {theirs:,.0f} stock: {ours / theirs:.1f}x", target)
        processes.stop(STOCK.name)  # or its backlog of metrics would slow the next round
        stock = stock_clients()
