"""The client's half of a poll on a simulated clock, for scenarios and answers alike.

The lab never blocks there. It answers an empty long poll with what to wait for, and the client
parks and then sends the rest of the same poll.
"""

from collections.abc import Callable
from typing import Any, Protocol

EMPTY_SHORT_POLL_SECONDS = 0.25  # so that a hot loop gets somewhere


class Waiter(Protocol):
    def sleep(self, seconds: float) -> None: ...

    def await_queue(self, name: str, version: int, until: float) -> None:
        """Wait until the queue's version is past `version`, or the clock reaches `until`."""


def request(send: Callable[..., Any], waiter: Waiter, operation: Any, request_dict: Any) -> Any:
    """Stands in for botocore's `Endpoint.make_request`, which is `send`."""
    while True:
        http, parsed = send(operation, request_dict)
        match http.headers.get("X-Lab-Wait", "").split():
            case [until, version, name]:
                waiter.await_queue(name, int(version), float(until))
                request_dict["headers"]["X-Lab-Poll-Until"] = until
                continue
            case ["briefly"]:
                waiter.sleep(EMPTY_SHORT_POLL_SECONDS)
        return http, parsed
