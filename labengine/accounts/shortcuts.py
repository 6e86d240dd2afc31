"""Spare an SQS or SNS client the half of botocore's work that is of no use to the lab.

Checking and serialising parameters, retries, events, parsing and errors all stay botocore's. What
goes is a signature that nobody verifies, a User-Agent built twice for each call, and urllib3.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from botocore import auth, exceptions
from botocore.awsrequest import AWSResponse

from labengine.accounts.transport import Transport

SERVICES = {"sqs", "sns"}
SIGNER = "lab-v4"


def take(client: Any) -> None:
    """`client` must point at a port of 127.0.0.1. One for any other service is left as it is."""
    service, endpoint = client.meta.service_model.service_name, client._endpoint
    if service not in SERVICES:
        return
    agent = client._user_agent_creator
    client.meta.events.unregister(
        f"request-created.{service}", agent.rebuild_and_replace_user_agent_handler
    )
    name = agent.to_string()
    agent.to_string = lambda: name
    if client.meta.config.signature_version == "v4":
        client.meta.events.register_first(f"choose-signer.{service}", _choose_signer)
    endpoint.http_session = Session(client.meta.endpoint_url, client.meta.config.read_timeout)


def _choose_signer(signature_version: Any, **_: Any) -> str | None:
    return SIGNER if signature_version == "v4" else None  # a presigned URL is "v4-query"


class NameOnly(auth.BaseSigner):
    """Version 4's headers, which say who calls and in which region, with no real signature."""

    REQUIRES_REGION = True

    def __init__(self, credentials: Any, service_name: str, region_name: str) -> None:
        self._token = credentials.token
        self._scope = f"{credentials.access_key}/19700101/{region_name}/{service_name}/aws4_request"

    def add_auth(self, request: Any) -> None:
        proof = "SignedHeaders=host, Signature=0"
        request.headers["Authorization"] = f"AWS4-HMAC-SHA256 Credential={self._scope}, {proof}"
        if self._token:
            request.headers["X-Amz-Security-Token"] = self._token


class Session:
    """Stands in for botocore's URLLib3Session, and raises what that would."""

    def __init__(self, endpoint: str, timeout: float | None) -> None:
        self._endpoint = endpoint
        self._transport = Transport(urlsplit(endpoint).port or 80, timeout)
        self.close: Callable[[], None] = self._transport.close

    def send(self, request: Any) -> AWSResponse:
        headers = [(name, _text(value)) for name, value in request.headers.items()]
        body = request.body.encode() if isinstance(request.body, str) else request.body or b""
        url = request.url
        try:
            reply = self._transport.post(url.removeprefix(self._endpoint), headers, body)
        except TimeoutError as error:
            raise exceptions.ReadTimeoutError(endpoint_url=url, error=error) from None
        except ConnectionRefusedError as error:
            raise exceptions.EndpointConnectionError(endpoint_url=url, error=error) from None
        except OSError as error:
            raise exceptions.ConnectionClosedError(endpoint_url=url, error=error) from None
        response = AWSResponse(url, reply.status, reply.headers, None)
        response._content = reply.body
        return response


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


auth.AUTH_TYPE_MAPS[SIGNER] = NameOnly
