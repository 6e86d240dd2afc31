"""Free a deleted account's share of LocalStack's stores, so memory stays flat over many checks."""

import gc
import itertools
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from localstack.aws.connect import ClientFactory
from localstack.aws.protocol.parser import create_parser
from localstack.aws.protocol.serializer import create_serializer
from localstack.services.stores import AccountRegionBundle
from localstack.utils.patch import patch

from labengine.cloud import accounts

ACCOUNTS_BETWEEN_COLLECTIONS = 100


def install() -> None:
    bundles: list[Any] = [o for o in gc.get_objects() if type(o) is AccountRegionBundle]

    @patch(AccountRegionBundle.__init__)
    def remember(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        bundles.append(self)

    @patch(AccountRegionBundle.iter_stores, pass_target=False)
    def iterate_over_a_copy(self: Any) -> Iterator[tuple[str, str, Any]]:
        for account_id, regions in list(self.items()):
            for region, store in list(regions.items()):
                yield account_id, region, store

    deleted = itertools.count(1)

    def forget(account: accounts.AccountState) -> None:
        moto = sys.modules.get("moto.core.base_backend")
        for bundle in [*bundles, *(moto.BackendDict._instances if moto else [])]:
            dict.pop(bundle, account.id, None)
        # Stores, clients and connections are cycles, too old for Python's routine collections.
        if next(deleted) % ACCOUNTS_BETWEEN_COLLECTIONS == 0:
            create_parser.cache_clear()  # these keep the service model of every internal client
            create_serializer.cache_clear()
            gc.collect()

    accounts.CLEANUPS.append(forget)
    ClientFactory._get_client = lru_cache(maxsize=32)(ClientFactory._get_client.__wrapped__)
