"""Long polls wait in lab time, and a poll can be scripted to bring less than is waiting."""

from typing import Any

from labengine.cloud import accounts, faults
from labengine.cloud.calls import CONTINUED, Call, Proceed, intercept
from labengine.cloud.server import REPLY_HEADERS
from labengine.cloud.services.sqs import queue_at
from labengine.cloud.services.sqs.metrics import EMPTY
from labengine.cloud.services.sqs.timers import sweep

faults.KINDS |= {"false-empty", "partial-reply"}


@intercept("sqs", "ReceiveMessage")
def poll(call: Call, proceed: Proceed) -> Any:
    account, clock, queue = call.account, call.account.clock, queue_at(call.arn)
    wait = call.params.get("WaitTimeSeconds", queue.wait_time_seconds)
    call.detail["wait"] = wait
    if not 0 <= wait <= 20:
        return proceed()  # for LocalStack to refuse
    if wait == 0 and queue.approximate_number_of_messages and call.fault("false-empty"):
        return _empty(call, until=clock.now(), version=None)

    most = call.params.get("MaxNumberOfMessages", 1)
    partial = 1 < most <= 10 and queue.approximate_number_of_messages > 1
    fewer = {"MaxNumberOfMessages": 1} if partial and call.fault("partial-reply") else {}

    until = clock.now() + wait
    if call.continued:
        until = clock.epoch + float(call.context.request.environ[CONTINUED])
    while True:
        sweep(queue)
        version = account.versions[queue.name]
        try:
            reply = proceed(WaitTimeSeconds=0, **fewer)
        except Exception:
            account.pollers.wake_one(queue.name)  # this poll may have been woken for a message
            raise
        if reply.get("Messages"):
            account.pollers.wake_one(queue.name)  # there may be more
            return reply
        if account.versions[queue.name] != version:
            continue
        if clock.reached(until) or clock.mode == "simulated" or account.id not in accounts.BY_ID:
            return _empty(call, until, version if wait else None)
        _wait(account, queue, version, until)


def _wait(account: accounts.AccountState, queue: Any, version: int, until: float) -> None:
    if account.clock.mode == "stopped":
        account.advance(account.clock.now())
        if account.versions[queue.name] == version:
            account.advance(min(until, account.next_due() or until))
        return
    with account.pollers.in_line(queue.name) as turn:
        if account.versions[queue.name] == version and account.id in accounts.BY_ID:
            turn.wait(min(until, queue.due) - account.clock.now())


def _empty(call: Call, until: float, version: int | None) -> dict[str, Any]:
    """On a simulated clock the caller does the waiting: tell it what to wait for."""
    clock = call.account.clock
    headers = call.context.request.environ.get(REPLY_HEADERS, {})
    if clock.mode == "simulated" and not clock.reached(until):
        headers["X-Lab-Wait"] = f"{clock.elapsed(until)} {version} {call.resource}"
        return {}
    if version is None:
        headers["X-Lab-Wait"] = "briefly"
    queue = queue_at(call.arn)
    with queue.mutex:
        queue.meter.add(EMPTY, clock.now())
    call.account.trace.record("empty", call.actor, call.resource)
    return {}
