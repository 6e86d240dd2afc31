"""The line to the lab's controls."""

import json
from typing import Any

from labengine.accounts.transport import Transport
from labengine.errors import LabError
from labengine.processes import Server
from labengine.waiting import waiting_for


class ControlClient:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.endpoint = f"http://127.0.0.1:{server.ports['aws']}"
        self._transport = Transport(server.ports["aws"], timeout=300)

    def __call__(self, route: str, **arguments: Any) -> Any:
        body = json.dumps(arguments).encode()
        headers = [("X-Lab-Secret", self.server.secret), ("Content-Length", str(len(body)))]
        try:
            with waiting_for("the lab to carry out all that is due"):
                reply = self._transport.post(f"/_lab/{route}", headers, body)
        except OSError:
            raise self.stopped() from None
        content = json.loads(reply.body)
        if reply.status == 200:
            return content
        if reply.status == 400:
            raise ValueError(content)
        if reply.status == 410:
            raise LabError("This account is gone: it was closed, or the lab restarted. Run Lab().")
        raise LabError(f"The lab failed with {content}. Its log is {self.server.log}")

    def stopped(self) -> LabError:
        return LabError(
            f"The lab has stopped; run Lab() to start it again. Its log is {self.server.log}"
        )

    def close(self) -> None:
        self._transport.close()
