"""LocalStack with its stock settings and server, sealed, to compare the lab with."""

import os
import sys
from functools import partial

from labengine import processes
from labengine.processes import Launch, Recipe, Server


def launch(server: Server) -> Launch:
    environment = {"LAB_PORT": str(server.ports["aws"]), "XDG_CACHE_HOME": str(server.folder)}
    return Launch([sys.executable, "-P", __file__], environment)


STOCK = Recipe(
    "stock",
    ["aws"],
    launch,
    lambda server: processes.listening(server.ports["aws"]),
    title="stock LocalStack",
)


def serve() -> None:
    from labengine.cloud.seal import LOOPBACK, seal, seal_runtime

    seal(int(os.environ["LAB_PORT"]))
    from localstack.runtime.main import main
    from twisted.internet import endpoints

    seal_runtime()
    endpoints.TCP4ServerEndpoint = partial(endpoints.TCP4ServerEndpoint, interface=LOOPBACK)  # type: ignore[misc,assignment]
    main()


if __name__ == "__main__":
    serve()
