import ipaddress
from contextlib import closing
from queue import Queue
from urllib.parse import urlsplit

import pika
import psutil
import pytest
from redis import AuthenticationError
from redis import Redis as RedisClient

from labengine import processes
from labkit.servers.celery import CeleryWorker
from labkit.servers.rabbitmq import RabbitMQ
from labkit.servers.redis import Redis


def broker_of_its_own(kind):
    broker = kind()
    yield broker
    broker.kill()


@pytest.fixture(scope="module")
def rabbit():
    yield from broker_of_its_own(RabbitMQ)


@pytest.fixture(scope="module")
def redis():
    yield from broker_of_its_own(Redis)


def connect(url):
    return pika.Connection(pika.URLParameters(url), timeout=60)


@pytest.mark.parametrize("kind", ["rabbit", "redis"])
def test_a_system_broker_listens_only_on_its_own_loopback_ports(kind, request):
    server = request.getfixturevalue(kind).server
    sockets = [found for process in server.processes() for found in process.net_connections()]
    # Only TCP listens. Erlang opens a UDP socket for an instant whenever it reads the host's name.
    listeners = [found.laddr for found in sockets if found.status == psutil.CONN_LISTEN]
    assert {port for _, port in listeners} == set(server.ports.values())
    assert all(ipaddress.ip_address(host).is_loopback for host, _ in listeners)


@pytest.mark.parametrize("kind", ["rabbit", "redis"])
def test_other_users_cannot_read_a_system_brokers_password(kind, request):
    server = request.getfixturevalue(kind).server
    assert server.folder.stat().st_mode & 0o077 == 0
    assert not any(server.secret in " ".join(process.cmdline()) for process in server.processes())


def test_rabbitmq_has_no_guest_user(rabbit):
    assert "guest" not in [user["name"] for user in rabbit.manage("GET", "users")]


def test_a_virtual_host_is_private_and_goes_with_its_user(rabbit):
    with closing(rabbit.virtual_host()) as first, closing(rabbit.virtual_host()) as second:
        with connect(first.url) as connection:
            connection.channel().queue_declare("videos", durable=True)
        assert (list(first.listing("queues")), list(second.listing("queues"))) == (["videos"], [])
        with pytest.raises(pika.exceptions.AMQPConnectionError, match="NOT_ALLOWED"):
            connect(urlsplit(first.url)._replace(path=f"/{second.name}").geturl())
    for kind in ("vhosts", "users"):
        assert not {first.name, second.name} & {it["name"] for it in rabbit.manage("GET", kind)}


def test_a_killed_rabbitmq_leaves_no_process_and_comes_back_with_its_data(rabbit):
    url, confirms = rabbit.virtual_host().url, Queue()
    with connect(url) as connection:
        channel = connection.channel()
        channel.confirm_delivery(confirms.put)
        for kind in ("classic", "quorum"):
            channel.queue_declare(kind, durable=True, arguments={"x-queue-type": kind})
            channel.basic_publish("", kind, "video 7", pika.BasicProperties(delivery_mode=2))
            confirms.get(timeout=60)
    assert "epmd" in [process.name() for process in rabbit.server.processes()]
    rabbit.kill()
    assert not any(map(processes.listening, rabbit.server.ports.values()))
    rabbit.start()
    with connect(url) as connection:
        channel, bodies = connection.channel(), Queue()
        for kind in ("classic", "quorum"):
            channel.basic_consume(kind, lambda *delivery: bodies.put(delivery[3]), timeout=60)
            assert bodies.get(timeout=60) == b"video 7"


def test_redis_needs_its_password(redis):
    with pytest.raises(AuthenticationError):
        RedisClient("127.0.0.1", redis.server.ports["redis"], retry=None).ping()


def test_killing_an_unnamed_broker_spares_another_and_keeps_its_data(redis):
    other = Redis()
    RedisClient.from_url(other.url).set("order", "latte")
    other.kill()
    assert RedisClient.from_url(redis.url).get("order") is None
    other.start()
    assert RedisClient.from_url(other.url).get("order") == b"latte"
    other.kill()


def test_a_celery_worker_runs_a_task_in_a_process_of_its_own(redis):
    worker = CeleryWorker(
        "import os, celery\n"
        f"app = celery.Celery(broker={redis.url!r}, backend={redis.url!r})\n"
        "@app.task\n"
        "def whoami(): return os.getpid()\n"
    )
    pid = worker.import_tasks().whoami.delay().get(timeout=60)
    assert pid in [process.pid for process in worker.server.processes()]
    worker.kill()
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
