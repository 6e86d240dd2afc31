"""Patches to Lambda, and what they share."""

from typing import Any

from localstack.services.lambda_.api_utils import function_locators_from_arn
from localstack.services.lambda_.invocation.models import lambda_stores

from labengine.cloud.calls import Call


def function_named(call: Call, name_or_arn: str) -> Any:
    """LocalStack's record of the function, or None."""
    name, _, account_id, region = function_locators_from_arn(name_or_arn)
    store = lambda_stores.get(account_id or call.account.id, {}).get(region or call.context.region)
    return store.functions.get(name) if store else None
