"""A quicker connection for Cheroot, whose own handling costs as much as LocalStack's for a send.

It reads through C code, sends a reply in one piece, and keeps its thread while calls keep coming.
"""

import io
import select
import socket
from typing import Any

from cheroot.server import HTTPConnection

LINGER_MILLISECONDS = 20


class Reader(io.BufferedReader):
    def has_data(self) -> bool:
        return False  # no AWS client sends a request before it has the last reply


class Writer:
    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> None:
        self._parts.append(data)
        if data.startswith(b"HTTP/1.1 100 ") or len(self._parts) > 8:  # go ahead; a download
            self.flush()

    def flush(self) -> None:
        parts, self._parts = self._parts, []
        self._socket.sendall(b"".join(parts))


class FastConnection(HTTPConnection):
    def __init__(self, server: Any, sock: socket.socket, makefile: Any) -> None:
        super().__init__(server, sock, self._file)
        self._next_request = select.poll()
        self._next_request.register(sock, select.POLLIN)

    @staticmethod
    def _file(sock: socket.socket, mode: str, size: int) -> Any:
        return Reader(socket.SocketIO(sock, "rb"), 1 << 16) if "r" in mode else Writer(sock)

    def communicate(self) -> bool:
        """Returns whether to keep the connection open."""
        while True:
            keep = super().communicate()
            try:
                self.wfile.flush()
            except OSError:
                return False
            if not (keep and self._next_request.poll(LINGER_MILLISECONDS)):
                return keep
