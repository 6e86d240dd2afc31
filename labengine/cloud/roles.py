"""A service that acts through a role acts as the role's account, which must be its user's own.

LocalStack asks STS for new credentials each time, and builds a new client for each set of them.
"""

from typing import Any

from localstack.aws.api import CommonServiceException
from localstack.aws.connect import ClientFactory
from localstack.utils.patch import patch

from labengine.cloud import accounts


def owner(role_arn: str) -> accounts.AccountState:
    account = accounts.CURRENT.get()
    if account is None or not role_arn.startswith(f"arn:aws:iam::{account.id}:role/"):
        message = f"{role_arn} is not a role in this account."
        raise CommonServiceException("AccessDeniedException", message, 403, sender_fault=True)
    return account


def key_for(role_arn: str) -> str:
    """LSIA marks temporary credentials. This key works only for calls made inside the lab."""
    return f"LSIA{owner(role_arn).key[4:13]}THROUGHAROLE"


def install() -> None:
    @patch(ClientFactory.with_assumed_role, pass_target=False)
    def as_owner(
        self: Any, *, role_arn: str, region_name: str | None = None, config: Any = None, **_: Any
    ) -> Any:
        return self(region_name=region_name, aws_access_key_id=key_for(role_arn), config=config)
