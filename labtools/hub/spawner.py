"""Start each user's server in a network of its own, which has only a loopback.

Brokers and the café's programs listen on loopback with no password or a well-known one. Two sockets
cross the boundary: the server inherits one on which the proxy reaches it, and it reaches the hub's
API through a file.
"""

import asyncio
import fcntl
import os
import socket
import struct
import subprocess
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import quote

from jupyterhub.spawner import LocalProcessSpawner
from tornado.netutil import bind_unix_socket
from tornado.web import HTTPError

from labtools.hub import LISTENER

SET_FLAGS, UP = 0x8914, 1
NO_NETWORK = (
    "This hub can't give you a network of your own. It must run as root, and in a container with "
    "CAP_SYS_ADMIN and CAP_NET_ADMIN. See docs/hub.md."
)


class OwnNetworkSpawner(LocalProcessSpawner):
    async def start(self) -> Any:
        if not _can_make_networks():
            raise HTTPError(500, NO_NETWORK)
        self.hub_connect_url = f"http+unix://{quote(self._api_socket(), safe='')}"
        with socket.create_server(("127.0.0.1", 0)) as self._listener:
            self._listener.setblocking(False)
            self.port = self._listener.getsockname()[1]
            self.popen_kwargs: dict[str, Any] = {
                **self.popen_kwargs,
                "pass_fds": [self._listener.fileno()],
            }
            self.environment[LISTENER] = str(self._listener.fileno())
            return await super().start()

    async def poll(self) -> int | None:
        self._api_socket()  # for servers that have outlasted a restart of the hub
        return await super().poll()

    def make_preexec_fn(self, name: str) -> Callable[[], None]:
        become_user = super().make_preexec_fn(name)

        def prepare() -> None:
            enter_new_network()
            become_user()

        return prepare

    def _api_socket(self) -> str:
        path = f"/run/decoupled-hub-{self.hub.port}.sock"
        if server := self.user.settings["app"].http_server:
            _serve(server, path)
        else:  # the hub is still starting
            asyncio.get_running_loop().call_later(0.01, self._api_socket)
        return path


def enter_new_network() -> None:
    os.unshare(os.CLONE_NEWNET)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))


@cache
def _serve(server: Any, path: str) -> None:
    server.add_socket(bind_unix_socket(path, mode=0o666))  # the API asks for a token, as over TCP


@cache
def _can_make_networks() -> bool:
    try:
        subprocess.run(["true"], preexec_fn=enter_new_network)
    except subprocess.SubprocessError:
        return False
    return True
