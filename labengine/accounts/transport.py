"""POST to a server on loopback over kept connections, at a fraction of `http.client`'s cost."""

import select
import socket
import weakref
from collections import deque
from collections.abc import Iterable

from httptools import HttpParserError, HttpResponseParser


class HttpReply:
    def __init__(self) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self.pieces: list[bytes] = []
        self.is_whole = False

    @property
    def body(self) -> bytes:
        return b"".join(self.pieces)

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.decode().lower()] = value.decode("latin-1")

    def on_body(self, piece: bytes) -> None:
        self.pieces.append(piece)

    def on_message_complete(self) -> None:
        self.is_whole = True


class Transport:
    """Any number of threads may share one."""

    def __init__(self, port: int, timeout: float | None) -> None:
        self._port, self._timeout = port, timeout
        self._idle: deque[socket.socket] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def post(self, path: str, headers: Iterable[tuple[str, str]], body: bytes) -> HttpReply:
        """`headers` must include Content-Length. Raises OSError if no whole reply comes."""
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers])
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n{lines}\r\n"
        link, reply = self._connection(), HttpReply()
        parser = HttpResponseParser(reply)
        try:
            link.sendall(head.encode() + body)
            while not reply.is_whole:
                if not (data := link.recv(1 << 16)):
                    raise ConnectionResetError("The connection closed before the reply was whole.")
                parser.feed_data(data)
        except HttpParserError as error:
            raise ConnectionError(error) from None
        finally:
            if reply.is_whole and reply.headers.get("connection") != "close":
                self._idle.append(link)
            else:
                link.close()
        reply.status = parser.get_status_code()
        return reply

    def close(self) -> None:
        _close_all(self._idle)

    def _connection(self) -> socket.socket:
        try:
            while _has_ended(link := self._idle.pop()):
                link.close()
        except IndexError:
            link = socket.create_connection(("127.0.0.1", self._port), self._timeout)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return link


def _has_ended(idle: socket.socket) -> bool:
    watch = select.poll()
    watch.register(idle, select.POLLIN)
    return bool(watch.poll(0))


def _close_all(idle: deque[socket.socket]) -> None:
    while idle:
        idle.pop().close()
