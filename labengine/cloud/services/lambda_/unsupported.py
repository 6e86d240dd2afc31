"""Refuse at once what would need Docker, or would read code that is not the caller's."""

from typing import Any

from localstack import config
from localstack.services.lambda_.invocation import lambda_service

from labengine.cloud import roles
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services import missing
from labengine.cloud.services.s3.ownership import owners

ONLY_PYTHON = "The lab runs a zip of Python code: use Runtime='python3.13'."


@intercept("lambda", "CreateFunction", "UpdateFunctionConfiguration", "UpdateFunctionCode")
def check_function(call: Call, proceed: Proceed) -> Any:
    params, code = call.params, call.params.get("Code") or call.params
    if params.get("PackageType") == "Image" or code.get("ImageUri"):
        raise missing("functions in container images", ONLY_PYTHON)
    if not params.get("Runtime", "python").startswith("python"):
        raise missing(f"the {params['Runtime']} runtime", ONLY_PYTHON)
    if params.get("Layers") or params.get("CapacityProviderConfig"):
        raise missing("layers or managed instances", ONLY_PYTHON)
    if "Role" in params:
        roles.owner(params["Role"])
    if code.get("S3Bucket") and owners().get(code["S3Bucket"]) != call.account.id:
        raise lambda_service.InvalidParameterValueException(
            f"This account has no bucket named {code['S3Bucket']}.", Type="User"
        )
    return proceed()


@intercept("lambda", "CreateFunctionUrlConfig", "PutProvisionedConcurrencyConfig")
def refuse(call: Call, proceed: Proceed) -> Any:
    raise missing(f"lambda {call.operation}")


config.BUCKET_MARKER_LOCAL = None  # a bucket name that makes LocalStack run a local folder
lambda_service.LambdaService.can_assume_role = lambda *_: True  # checked above, without STS
