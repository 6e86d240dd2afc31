"""Serve HTTP on loopback, with a thread for each request."""

import threading
from collections.abc import Callable
from typing import Any

from werkzeug import Request, Response
from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler


class QuietHandler(WSGIRequestHandler):
    protocol_version = "HTTP/1.0"  # so a `ConnectionError` in the application hangs up

    def log(self, *_: Any) -> None:
        pass


class WebServer(ThreadedWSGIServer):
    def __init__(self, respond: Callable[[Request], Response], port: int = 0) -> None:
        super().__init__("127.0.0.1", port, Request.application(respond), QuietHandler)

    def serve_in_background(self) -> None:
        """Until `shutdown`, which also closes the port."""
        self._thread = threading.Thread(target=self.serve_forever, args=[0.02], daemon=True)
        self._thread.start()

    def shutdown(self) -> None:
        super().shutdown()
        self._thread.join()
