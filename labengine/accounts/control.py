"""The line to the lab's controls."""

import json
import threading
from http.client import HTTPConnection, HTTPException
from typing import Any

from urllib3.util.wait import wait_for_read

from labengine.errors import LabError
from labengine.processes import Server


class ControlClient:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.endpoint = f"http://127.0.0.1:{server.ports['aws']}"
        self._idle: list[HTTPConnection] = []
        self._lock = threading.Lock()

    def __call__(self, route: str, **arguments: Any) -> Any:
        with self._lock:
            connection = self._idle.pop() if self._idle else None
        try:
            # A connection that sat idle may have been closed by the lab; a new one may not fail.
            if connection is None or _closed(connection):
                connection = HTTPConnection("127.0.0.1", self.server.ports["aws"], timeout=300)
            headers = {"X-Lab-Secret": self.server.secret}
            connection.request("POST", f"/_lab/{route}", json.dumps(arguments).encode(), headers)
            response = connection.getresponse()
            content = json.loads(response.read())
        except (OSError, HTTPException):
            raise self.stopped() from None
        with self._lock:
            self._idle.append(connection)
        if response.status == 200:
            return content
        if response.status == 400:
            raise ValueError(content)
        if response.status == 410:
            raise LabError("This account is gone: it was closed, or the lab restarted. Run Lab().")
        raise LabError(f"The lab failed with {content}. Its log is {self.server.log}")

    def stopped(self) -> LabError:
        return LabError(
            f"The lab has stopped; run Lab() to start it again. Its log is {self.server.log}"
        )

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()


def _closed(connection: HTTPConnection) -> bool:
    return connection.sock is None or wait_for_read(connection.sock, timeout=0)
