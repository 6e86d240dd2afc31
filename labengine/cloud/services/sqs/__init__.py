"""What the SQS patches share: finding queues and recording what happens to a message."""

from collections.abc import Callable, Iterator
from typing import Any

from localstack.aws.api.sqs import QueueDoesNotExist
from localstack.services.sqs.models import FifoQueue, sqs_stores
from localstack.services.sqs.provider import SqsProvider

from labengine.cloud import accounts, calls
from labengine.cloud.accounts import AccountState

RECEIVABLE_AFTER = {"sent", "visible", "released", "duplicated"}
UNBLOCKS_A_GROUP = {"deleted", "dead-lettered", "expired"}
WATCHERS: list[Callable[[str, Any, Any, str, dict[str, Any]], None]] = []
"""Each is told of every note: its kind, queue, message, actor and detail."""


def queue_at(arn: str) -> Any:
    """Raises QueueDoesNotExist, as the API does."""
    try:
        _, _, _, region, account_id, name = arn.split(":", 5)
    except ValueError:
        raise QueueDoesNotExist("The request names no queue.") from None
    return find_queue(account_id, region, name)


def find_queue(account_id: str, region: str, name: str, is_query: bool = False) -> Any:
    """LocalStack's own makes a store for any account that is named, and fails on a faulty name."""
    store = sqs_stores.get(account_id, {}).get(region)
    if store and (queue := store.queues.get(name)):
        return queue
    advice = ""
    if account_id not in accounts.BY_ID:
        advice = f" This lab has no account {account_id}."
    elif not store or ":" in name or "/" in name:
        advice = f" There is no {name!r} in {region}."
    advice += " Use the URL that create_queue or get_queue_url returns." if advice else ""
    raise QueueDoesNotExist(f"The specified queue does not exist.{advice}")


def queues_of(account: AccountState) -> Iterator[Any]:
    for store in list(sqs_stores.get(account.id, {}).values()):
        yield from list(store.queues.values())


def waiting_heaps(queue: Any) -> list[list[Any]]:
    if isinstance(queue, FifoQueue):
        return [group.messages for group in queue.message_groups.values()]
    return [queue.visible.queue]


def held(queue: Any) -> list[tuple[str, Any]]:
    """Each message in the queue with its state, oldest first."""
    states = [("waiting", m) for heap in waiting_heaps(queue) for m in heap if not m.deleted]
    states += [("in flight", m) for m in queue.inflight] + [("delayed", m) for m in queue.delayed]
    return sorted(states, key=lambda pair: pair[1])


def note(kind: str, queue: Any, message: Any, actor: str | None = None, **detail: Any) -> None:
    """Trace what happened to a message, and wake the queue's pollers if it may concern them."""
    account, call = accounts.BY_ID.get(queue.account_id), calls.CURRENT.get()
    if account is None:
        return
    if message.copy:
        detail["copy"] = message.copy
    actor = actor or (call.actor if call else "SQS")
    account.trace.record(kind, actor, queue.name, message.message_id, message.label, **detail)
    for watcher in WATCHERS:
        watcher(kind, queue, message, actor, detail)
    if kind in RECEIVABLE_AFTER or (kind in UNBLOCKS_A_GROUP and isinstance(queue, FifoQueue)):
        account.touch(queue.name)


SqsProvider._require_queue = staticmethod(find_queue)
