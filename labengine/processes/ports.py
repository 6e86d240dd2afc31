"""Ports on loopback."""

import secrets
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_ports(names: Sequence[str], earlier: Mapping[str, int]) -> dict[str, int]:
    ports = {}
    with ExitStack() as held:
        for name in names:
            probe = held.enter_context(socket.socket())
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            # Below the range that outgoing connections draw from, so none takes it meanwhile.
            port = earlier.get(name) or 20_000 + secrets.randbelow(12_000)
            while True:
                with suppress(OSError):
                    probe.bind(("127.0.0.1", port))
                    probe.listen()
                    break
                port = 20_000 + secrets.randbelow(12_000)
            ports[name] = port
    return ports
