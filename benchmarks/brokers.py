"""How long each broker takes to start empty, once downloaded, and its memory when ready."""

from collections.abc import Callable, Iterator

from benchmarks import Row, seconds
from labengine import processes
from labkit.servers import haproxy
from labkit.servers.activemq import ActiveMQ
from labkit.servers.kafka import Kafka
from labkit.servers.rabbitmq import RabbitMQ
from labkit.servers.redis import Redis

# Each entry starts one broker, and returns when it is ready.
BROKERS: dict[str, Callable[[], object]] = {
    "ActiveMQ": lambda: ActiveMQ("benchmark"),
    "HAProxy": lambda: processes.ensure(haproxy.recipe("benchmark", {})),
    "Kafka": lambda: Kafka("benchmark"),
    "RabbitMQ": lambda: RabbitMQ("benchmark"),
    "Redis": lambda: Redis("benchmark"),
}


def measure() -> Iterator[Row]:
    for name, start in BROKERS.items():
        start()  # any download happens here
        processes.stop_all()
        yield Row(f"{name}: ready", f"{seconds(start):.1f} s", "10 s")
        members = [process for server in processes.running() for process in server.processes()]
        resident = sum(process.memory_info().rss for process in members)
        yield Row(f"{name}: memory", f"{resident / 1e6:.0f} MB", "600 MB")
        processes.stop_all()
