"""A bucket belongs to one account, and goes when that account does."""

from typing import Any

from localstack.services.s3.models import s3_stores

from labengine.cloud import access, accounts, services
from labengine.cloud.calls import Call, Proceed, intercept


def owners() -> dict[str, str]:
    return s3_stores._universal.get("global_bucket_map", {})


@intercept("s3")
def keep_apart(call: Call, proceed: Proceed) -> Any:
    if call.operation != "CreateBucket" and call.context.account_id == call.account.id:
        source = call.params.get("CopySource", "").lstrip("/").partition("/")[0]
        for bucket in (call.params.get("Bucket", ""), source):
            if owners().get(bucket, call.account.id) != call.account.id:
                action = f"s3:{call.operation}"
                raise access.denied(call, action, bucket, "because it belongs to another account")
    return proceed()


def delete_buckets(account: accounts.AccountState) -> None:
    provider = services.require("s3")._provider
    for bucket, owner in list(owners().items()):
        if owner == account.id:
            del owners()[bucket]
            provider._expiration_cache.pop(bucket, None)
            provider._preconditions_locks.pop(bucket, None)
            provider._storage_backend.delete_bucket(bucket)


accounts.CLEANUPS.append(delete_buckets)
