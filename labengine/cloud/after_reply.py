"""Work that a call leaves until its reply has gone, so that its caller need not wait for it.

Nobody can tell: every later request, from any client, first finishes whatever is left.
"""

import threading
import traceback
from collections import deque
from collections.abc import Callable
from contextvars import Context, copy_context

from labengine.cloud.accounts import AccountState

waiting: deque[tuple[AccountState, Context, Callable[[], None]]] = deque()
_working = threading.Lock()


def leave(account: AccountState, action: Callable[[], None]) -> None:
    """`action` must be brief, and must make no HTTP request to the lab."""
    account.count_pending(+1)
    waiting.append((account, copy_context(), action))


def finish() -> None:
    with _working:
        while waiting:
            account, context, action = waiting[0]  # it stays in view until it is done
            try:
                context.run(action)
            except Exception:
                traceback.print_exc()
            waiting.popleft()
            account.count_pending(-1)
