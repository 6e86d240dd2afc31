"""Who gets in. The lab runs Lambda code as its user, so other users and web pages must not."""

import hmac
import os
import re
import time
from datetime import datetime
from urllib.parse import parse_qsl, unquote
from wsgiref.types import WSGIEnvironment

from labengine.cloud import accounts, refusals

CONTROL = "/_lab/"
ACCOUNT = "lab.account"
ACCESS_KEY = re.compile(r"(?:Credential|AWSAccessKeyId)=(\w+)")
SCOPE = re.compile(r"\w+/\d+/[\w-]+/(?!s3/)[\w-]+/aws4_request", re.ASCII)

PUBLIC: list[re.Pattern[str]] = []
"""GET and POST targets (path?query) that need no credentials on AWS either. Services add theirs."""


def refusal(environ: WSGIEnvironment, port: int) -> dict[str, str] | None:
    """The error to answer with, or None. Notes the caller's account in `environ`."""
    path, query = environ["PATH_INFO"], environ["QUERY_STRING"]
    if environ.get("HTTP_HOST") not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        return _error("The lab answers only to its loopback address.")
    if "HTTP_ORIGIN" in environ:
        return _error("The lab does not answer web pages.")
    if path.startswith(CONTROL):
        given = environ.get("HTTP_X_LAB_SECRET", "").encode()
        if hmac.compare_digest(given, os.environ["LAB_SECRET"].encode()):
            return None
        return _error("The lab's controls need its secret.")

    # LocalStack trusts these to say that one service is calling another, or for which account.
    for name in [n for n in environ if n.startswith(("HTTP_X_LOCALSTACK", "HTTP_X_MOTO"))]:
        del environ[name]
    # Routes match the path as it was sent. A request that missed its route would reach a service.
    as_sent = environ["REQUEST_URI"].partition("?")[0]
    if any(pattern.fullmatch(f"{as_sent}?{query}") for pattern in PUBLIC):
        return None
    if path.lstrip("/").startswith("_"):
        return _error("LocalStack's own endpoints are closed: they show every account.")
    key = ACCESS_KEY.search(environ.get("HTTP_AUTHORIZATION") or unquote(query))
    account = accounts.BY_KEY.get(key[1]) if key else None
    if account is None:
        return _error(
            "This lab did not issue these credentials, or has restarted since. "
            "Run the cell with Lab() again, or `labkit env` in a terminal.",
            code=refusals.UNKNOWN_KEY,
        )
    environ[ACCOUNT] = account
    return None if "HTTP_AUTHORIZATION" in environ else _admit_presigned(environ)


def _admit_presigned(environ: WSGIEnvironment) -> dict[str, str] | None:
    """LocalStack finds credentials in a URL only for S3, so give it the headers as well."""
    given = dict(parse_qsl(environ["QUERY_STRING"]))
    credential = given.get("X-Amz-Credential", "")
    if not SCOPE.fullmatch(credential):
        return None
    try:
        signed = datetime.fromisoformat(given["X-Amz-Date"]).timestamp()
        if signed + int(given.get("X-Amz-Expires", 900)) < time.time():
            return _error("This presigned URL has expired.", code="RequestExpired")
    except (KeyError, ValueError):
        return _error("X-Amz-Date or X-Amz-Expires is faulty.", code="IncompleteSignature")
    is_bare = environ["PATH_INFO"] == "/" and environ["REQUEST_METHOD"] == "GET"
    if is_bare and "Action" not in given:
        advice = "This URL has no Action. boto3 leaves it out for SQS, so sign one that has it."
        return _error(advice, code="MissingAction")
    environ["HTTP_AUTHORIZATION"] = f"AWS4-HMAC-SHA256 Credential={credential}, Signature=0"
    environ["HTTP_X_AMZ_SECURITY_TOKEN"] = given.get("X-Amz-Security-Token", "you")
    return None


def _error(message: str, code: str = "AccessDenied") -> dict[str, str]:
    return {"__type": code, "message": message}
