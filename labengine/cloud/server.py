"""Serve LocalStack's gateway over HTTP on loopback. Cheroot costs less a call than Twisted."""

from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from cheroot import wsgi
from rolo.gateway.wsgi import WsgiGateway

from labengine.cloud import control, guard
from labengine.cloud.connection import FastConnection
from labengine.cloud.seal import LOOPBACK

THREADS = 96  # a long poll holds one
REPLY_HEADERS = "lab.reply_headers"


def serve(gateway: Any, port: int) -> None:
    aws = WsgiGateway(gateway)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if refusal := guard.refusal(environ, port):
            return control.reply(start_response, "403 Forbidden", refusal)
        if environ["PATH_INFO"].startswith(guard.CONTROL):
            return control.handle(environ, start_response)
        environ["RAW_URI"] = environ["REQUEST_URI"]
        extra = environ[REPLY_HEADERS] = {}
        return aws(
            environ, lambda status, headers: start_response(status, [*headers, *extra.items()])
        )

    server = wsgi.Server(
        (LOOPBACK, port),
        application,
        numthreads=THREADS,
        server_name=LOOPBACK,
        request_queue_size=512,
        timeout=3600,
    )
    server.ConnectionClass = FastConnection
    server.keep_alive_conn_limit = 1000
    server.start()
