"""Take an ordinary call to SQS or SNS straight to LocalStack's provider.

The gateway spends longer finding out what a call is than the provider spends on it. Whatever is
not plainly well-formed still goes there, so every refusal of a malformed call is LocalStack's.
"""

import io
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from localstack.aws import handlers
from localstack.aws.api import RequestContext, ServiceException
from localstack.aws.spec import load_service
from localstack.services.plugins import SERVICE_PLUGINS
from werkzeug.datastructures import EnvironHeaders
from werkzeug.wrappers import Request

from labengine.cloud import guard, wire
from labengine.cloud.connection import variable_for
from labengine.cloud.ids import new_id

JSON, FORM = "application/x-amz-json-1.0", "application/x-www-form-urlencoded; charset=utf-8"
SERVICES = {JSON: "sqs", FORM: "sns"}
SCOPE = re.compile(r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/([a-z0-9-]+)/(\w+)/aws4_request,")


@dataclass(frozen=True)
class DirectOperation:
    model: Any
    read: wire.Convert
    provider: Callable[[Any, Any], Any]
    write: Callable[[Any, str], str]
    content_type: str


class Headers(EnvironHeaders):
    """Werkzeug finds that a header is absent by raising an exception, and providers ask often."""

    def __contains__(self, name: Any) -> bool:
        return variable_for(name) in self.environ

    def get(self, key: str, default: Any = None, type: Any = None) -> Any:  # type: ignore[override]
        return super().get(key, default, type) if key in self else default


class Context(RequestContext):
    """A request's context as the gateway would have filled it in."""

    partition = "aws"
    service_response = service_exception = internal_request_params = None

    def __init__(self, **known: Any) -> None:
        self.__dict__.update(known)


class PlainRequest:
    """What providers ask of most requests. For anything else it makes a real one."""

    def __init__(self, environ: WSGIEnvironment) -> None:
        self.environ, self.headers = environ, Headers(environ)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    @cached_property
    def _real(self) -> Request:
        return Request(self.environ, populate_request=False)


def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes] | None:
    """The reply to a request that the guard has let in, or None if the gateway must take it."""
    service = SERVICES.get(environ.get("CONTENT_TYPE", ""))
    scope = SCOPE.match(environ.get("HTTP_AUTHORIZATION", ""))
    account = environ.get(guard.ACCOUNT)
    if not (
        (scope and account and (scope[1], scope[3]) == (account.key, service))
        and (environ["REQUEST_METHOD"], environ["REQUEST_URI"]) == ("POST", "/")
        and scope[2] in _regions()
        and "HTTP_CONTENT_ENCODING" not in environ
        and environ.get("HTTP_ACCEPT", "*/*") == "*/*"
    ):
        return None
    body = environ["wsgi.input"].read()
    try:
        operation, params = _read_sqs(environ, body) if service == "sqs" else _read_sns(body)
    except wire.UNUSUAL:
        environ["wsgi.input"] = io.BytesIO(body)
        return None

    context = Context(
        request=PlainRequest(environ),
        service=operation.model.service_model,
        protocol=operation.model.service_model.protocol,
        operation=operation.model,
        region=scope[2],
        account_id=account.id,
        request_id=new_id(),
        service_request=params,
        trace_context={},
    )
    try:
        reply = operation.write(operation.provider(context, params) or {}, context.request_id)
    except Exception as error:
        if not isinstance(error, ServiceException):
            handlers.log_exception(None, error, context, None)
        refusal = handlers.handle_service_exception.create_exception_response(error, context)
        return refusal(environ, start_response)
    content = reply.encode(errors="xmlcharrefreplace")
    headers = [("Content-Type", operation.content_type), ("Content-Length", str(len(content)))]
    start_response("200 OK", [*headers, ("x-amzn-RequestId", context.request_id)])
    return [content]


def _read_sqs(environ: WSGIEnvironment, body: bytes) -> tuple[DirectOperation, dict[str, Any]]:
    operation = _sqs_operation(environ["HTTP_X_AMZ_TARGET"])
    return operation, operation.read(json.loads(body.decode()))


def _read_sns(body: bytes) -> tuple[DirectOperation, dict[str, Any]]:
    form = wire.parse_form(body)
    operation = _sns_operation(form.pop("Action"))
    del form["Version"]
    return operation, operation.read(form)


@cache
def _sqs_operation(target: str) -> DirectOperation:
    name = target.removeprefix("AmazonSQS.")
    provider = SERVICE_PLUGINS.require("sqs").skeleton.dispatch_table[name]
    model = load_service("sqs").operation_model(name)
    plain = wire.json_writer(model.output_shape) if model.output_shape else lambda _: {}
    read = wire.json_reader(model.input_shape)
    return DirectOperation(model, read, provider, lambda reply, _: json.dumps(plain(reply)), JSON)


@cache
def _sns_operation(name: str) -> DirectOperation:
    provider = SERVICE_PLUGINS.require("sns").skeleton.dispatch_table[name]
    model = load_service("sns").operation_model(name)
    inner = wire.xml_writer(model.output_shape) if model.output_shape else None
    opening = f'<{name}Response xmlns="{model.metadata["xmlNamespace"]}">'

    def write(reply: Any, request_id: str) -> str:
        result = f"<{name}Result>{inner(reply)}</{name}Result>" if inner else ""
        metadata = f"<ResponseMetadata><RequestId>{request_id}</RequestId></ResponseMetadata>"
        return f"{opening}{result}{metadata}</{name}Response>"

    return DirectOperation(model, wire.form_reader(model.input_shape), provider, write, "text/xml")


@cache
def _regions() -> frozenset[str]:
    return frozenset(handlers.rewrite_region.region_rewriter_strategy.available_regions)
