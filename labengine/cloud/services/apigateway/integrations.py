"""Call an integrated service in memory. LocalStack goes round by the front door, which is shut."""

from types import SimpleNamespace
from typing import Any
from urllib.parse import urlencode, urlsplit

from localstack.aws.connect import INTERNAL_REQUEST_PARAMS_HEADER, dump_dto
from localstack.http import Request, Response
from localstack.runtime import get_current_runtime
from localstack.services.apigateway.next_gen.execute_api.gateway_response import (
    ApiConfigurationError,
)
from localstack.services.apigateway.next_gen.execute_api.integrations import aws

from labengine.cloud import roles


def credentials(service_name: str, region_name: str, source_arn: str, role_arn: str | None) -> Any:
    if not role_arn and service_name != "lambda":
        raise ApiConfigurationError("An AWS integration needs a role in `credentials`")
    key = roles.key_for(role_arn) if role_arn else aws.INTERNAL_AWS_ACCESS_KEY_ID
    scope = f"{key}/20160623/{region_name}/{service_name}/aws4_request"
    caller = {"service_principal": "apigateway", "source_arn": source_arn}
    return {
        "Authorization": f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0",
        INTERNAL_REQUEST_PARAMS_HEADER: dump_dto(caller),
    }


def request(method: str, url: str, params: Any, headers: Any, data: Any = None) -> Any:
    path = urlsplit(url).path or "/"
    if path.lstrip("/").startswith(("_", "%")):
        raise ApiConfigurationError("An integration cannot call LocalStack's own endpoints")
    query, response = urlencode(params, doseq=True), Response()
    inner = Request(method, path, headers, data, query_string=query)
    get_current_runtime().components.gateway.process(inner, response)
    return SimpleNamespace(
        content=response.get_data(), status_code=response.status_code, headers=response.headers
    )


aws.get_internal_mocked_headers = credentials
aws.requests = SimpleNamespace(request=request)
