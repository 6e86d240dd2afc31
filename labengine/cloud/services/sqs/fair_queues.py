"""On a standard queue, serve quiet tenants ahead of a noisy one. LocalStack ignores the label."""

import heapq
from collections import Counter
from typing import Any

from localstack.services.sqs.models import StandardQueue
from localstack.utils.patch import patch

NOISY_COUNT, NOISY_SHARE = 30, 0.1


@patch(StandardQueue.put)
def notice_tenants(original: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("message_group_id"):
        queue.has_tenants = True
    return original(queue, *args, **kwargs)


@patch(StandardQueue.receive)
def quiet_first(original: Any, queue: Any, num_messages: int = 1, *args: Any, **kwargs: Any) -> Any:
    with queue.mutex:
        noisy, waiting = _noisy(queue), queue.visible.queue
        others = (m for m in waiting if m.message_group_id not in noisy)
        quiet = heapq.nsmallest(num_messages, others) if noisy else []
        if not quiet:
            return original(queue, num_messages, *args, **kwargs)
        rest = [m for m in waiting if m not in quiet]
        waiting[:] = quiet
        try:
            return original(queue, num_messages, *args, **kwargs)
        finally:
            waiting += rest
            heapq.heapify(waiting)


def _noisy(queue: Any) -> set[str]:
    if not queue.has_tenants:
        return set()
    counts = Counter(m.message_group_id for m in queue.inflight)
    share = NOISY_SHARE * counts.total()
    return {
        name for name, count in counts.items() if name and count >= NOISY_COUNT and count > share
    }


StandardQueue.has_tenants = False
