"""JupyterHub's single-user server, with this module as an extension that fits it to the course."""

import os
import shutil
import socket
import sys
from typing import Any

from labengine.imports import skip_slow_extras
from labtools.hub import LISTENER

NAME = "labtools.hub.server"


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": NAME}]


def _load_jupyter_server_extension(app: Any) -> None:
    if descriptor := os.environ.pop(LISTENER, None):
        listener = socket.socket(fileno=int(descriptor))
        listener.set_inheritable(False)
        listener.setblocking(False)
        app.io_loop.add_callback(_accept_when_ready, app, listener)
    else:
        app.log.warning("Other users can reach this user's brokers: see docs/hub.md.")
    formgrader = app.extension_manager.extensions.get("nbgrader.server_extensions.formgrader")
    if formgrader and formgrader.enabled:
        from nbgrader.server_extensions.formgrader.base import BaseHandler

        # JupyterLab shows Formgrader in a frame. No other page may be framed.
        BaseHandler.content_security_policy = "frame-ancestors 'self'"


def _accept_when_ready(app: Any, listener: socket.socket) -> None:
    """The event loop also runs for moments while the server is still being put together."""
    if hasattr(app, "_http_server"):
        app.http_server.add_socket(listener)
    else:
        app.io_loop.call_later(0.05, _accept_when_ready, app, listener)


def main() -> None:
    skip_slow_extras()
    from jupyterhub.singleuser import main as serve

    has_own_home = LISTENER in os.environ
    try:
        serve([f"--ServerApp.jpserver_extensions={NAME}=True", *sys.argv[1:]])
    finally:
        shutil.rmtree(os.environ["JUPYTER_RUNTIME_DIR"], ignore_errors=True)
        if has_own_home:
            from labengine import processes

            processes.stop_all()


if __name__ == "__main__":
    main()
