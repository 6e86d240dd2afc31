"""The three tiers that an order passes through. A reply names the servers that it passed."""

import itertools
import threading
import time

from labkit.cafe.exchange import Handler, Request, Response, send
from labkit.cafe.standins import Settings
from labkit.cafe.standins.store import Store


def web(settings: Settings) -> Handler:
    """Gives each order to the next address on its list, dead or alive."""
    turns = itertools.cycle(settings.calls.items())

    def handle(request: Request) -> Response:
        if request.path == "/health":
            return 200, "ok"
        return _pass_on(request, settings.name, *next(turns))

    return handle


def app(settings: Settings) -> Handler:
    """Works on `size` orders at a time. It is healthy while it can reach its database."""
    [(database, port)] = settings.calls.items()
    room = threading.Semaphore(settings.size)
    title = settings.name + (f" v{settings.version}" if settings.version > 1 else "")

    def handle(request: Request) -> Response:
        if request.path != "/health":
            with room:
                time.sleep(settings.order_seconds)
        return _pass_on(request, title, database, port)

    return handle


def database(settings: Settings) -> Handler:
    store = Store(settings)
    store.run("CREATE TABLE IF NOT EXISTS orders (drink)")

    def handle(request: Request) -> Response:
        if request.path != "/health":
            store.run("INSERT INTO orders VALUES (?)", request.fields["drink"])
        return 200, settings.name

    return handle


def _pass_on(request: Request, caller: str, callee: str, port: int) -> Response:
    reply = send(port, request.path, b"", **{**request.fields, "caller": caller})
    if reply.ok or reply.status in (400, 502):
        return reply.status or 502, f"{caller} → {reply.text}"
    return 502, f"{caller} → {callee} failed"
