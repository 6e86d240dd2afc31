"""How the lab answers other calls while many long polls are open."""

import json
import resource
import socket
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack
from urllib.parse import urlsplit

from benchmarks import Row, megabytes, seconds
from labkit.cafe.queues import make_queue
from labkit.lab import Account


def begin_poll(lab: Account, url: str) -> socket.socket:
    """A bare socket, since a thread and a client for each would measure this process."""
    body, place = json.dumps({"QueueUrl": url, "WaitTimeSeconds": 20}), urlsplit(lab.endpoint)
    scope = f"{lab.credentials()['AWS_ACCESS_KEY_ID']}/20270101/{lab.region}/sqs/aws4_request"
    link = socket.create_connection(("127.0.0.1", place.port or 0), timeout=60)
    link.sendall(
        f"POST / HTTP/1.1\r\nHost: {place.netloc}\r\nConnection: close\r\n"
        f"Authorization: AWS4-HMAC-SHA256 Credential={scope}, Signature=0\r\n"
        "X-Amz-Target: AmazonSQS.ReceiveMessage\r\nContent-Type: application/x-amz-json-1.0\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    return link


def rows(count: int, target: str = "") -> Iterator[Row]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 200), hard))
    with Account() as lab, ExitStack() as held:
        sqs = lab.client("sqs")
        polled, other = make_queue(sqs, "polled"), make_queue(sqs, "other")

        def send_time(url: str, sends: int) -> float:
            def send() -> None:
                sqs.send_message(QueueUrl=url, MessageBody="latte")

            return 1000 * statistics.median(seconds(send) for _ in range(sends))

        alone, memory = send_time(other, 200), megabytes("localstack")
        links = [held.enter_context(begin_poll(lab, polled)) for _ in range(count)]
        while sum(call.detail.get("wait") == 20 for call in lab.events("call")) < count:
            time.sleep(0.05)
        beside, memory = send_time(other, 200), megabytes("localstack") - memory
        waking = send_time(polled, count)
        served = sum(b'"latte"' in link.makefile("rb").read() for link in links)
    yield Row(
        f"{count:,} open long polls",
        f"{served:,} got a message. A send takes {beside:.2f} ms, against {alone:.2f} with none "
        f"open, or {waking:.2f} if it wakes one. {memory:.0f} MB more",
        target,
    )
