"""Word the guard's refusal in the caller's own protocol, so that its client can show it."""

import json
import re
from collections.abc import Iterable
from urllib.parse import unquote
from wsgiref.types import StartResponse, WSGIEnvironment
from xml.sax.saxutils import escape

import cbor2

UNKNOWN_KEY = "InvalidClientTokenId"
FOR_S3 = re.compile(r"/s3/aws4_request|AWSAccessKeyId=|^AWS ")


def reply(
    environ: WSGIEnvironment, start_response: StartResponse, refusal: dict[str, str]
) -> Iterable[bytes]:
    code, message = refusal["__type"], refusal["message"]
    query, target = unquote(environ["QUERY_STRING"]), environ.get("HTTP_X_AMZ_TARGET", "")
    is_form = "x-www-form-urlencoded" in environ.get("CONTENT_TYPE", "") or "Action=" in query
    headers = {"Content-Type": "text/xml"}
    if FOR_S3.search(environ.get("HTTP_AUTHORIZATION") or query):
        body = _xml("InvalidAccessKeyId" if code == UNKNOWN_KEY else code, message).encode()
    elif is_form and not target:
        body = f"<ErrorResponse>{_xml(code, message)}</ErrorResponse>".encode()
    elif "HTTP_SMITHY_PROTOCOL" in environ:
        headers = {"Content-Type": "application/cbor", "smithy-protocol": "rpc-v2-cbor"}
        body = cbor2.dumps(refusal)
    else:
        if code == UNKNOWN_KEY and not target.startswith(("AmazonSQS.", "GraniteService")):
            code = "UnrecognizedClientException"
        headers = {"Content-Type": "application/json"}
        body = json.dumps({"__type": code, "message": message}).encode()
    start_response("403 Forbidden", [*headers.items(), ("Content-Length", str(len(body)))])
    return [body]


def _xml(code: str, message: str) -> str:
    return f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
