"""Remember deduplication ids for each group, where that is the scope.

LocalStack keeps one table, so an id used in a second group makes the first group forget it.
"""

from typing import Any

from localstack.services.sqs.models import FifoQueue
from localstack.utils.patch import patch


@patch(FifoQueue.put)
def put(original: Any, queue: Any, *args: Any, **kwargs: Any) -> Any:
    group_id = kwargs.get("message_group_id")
    with queue.mutex:
        if group_id and queue.deduplication_scope == "messageGroup":
            group = queue.get_message_group(group_id)
            queue.deduplication = vars(group).setdefault("deduplication", {})
        return original(queue, *args, **kwargs)
