"""Keep a grader's lab from calling, for an answer, a port that is closed to the answer.

A webhook's address is the answer's to choose. Landlock must know every port beforehand, and the
lab outlasts many scenarios, so the lab asks its grader before each connection.
"""

import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

YES, NO = b"y", b"n"


def answer_questions(is_open: Callable[[int], bool]) -> int:
    """In the grader. Returns the port at which to ask."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve() -> None:
        while True:
            with suppress(OSError), listener.accept()[0] as line:
                line.settimeout(10)
                line.sendall(YES if is_open(int.from_bytes(line.recv(2))) else NO)

    threading.Thread(target=serve, daemon=True).start()
    return listener.getsockname()[1]


def ask_before_connecting(grader: int) -> None:
    """In the lab."""

    def check(event: str, args: tuple[Any, ...]) -> None:
        if event != "socket.connect" or args[1] == ("127.0.0.1", grader):
            return
        if not isinstance(args[1], tuple):
            raise PermissionError("The lab does not use Unix sockets.")
        with socket.socket() as line:
            line.connect(("127.0.0.1", grader))
            line.sendall(args[1][1].to_bytes(2))
            if line.recv(1) != YES:
                raise ConnectionRefusedError(f"Port {args[1][1]} is not one of this scenario's.")

    sys.addaudithook(check)
