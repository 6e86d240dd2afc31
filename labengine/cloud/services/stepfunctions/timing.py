"""Run executions on the account's clock: waits, retries, timeouts and task tokens.

LocalStack's interpreter starts threads and waits for them. Its modules get stand-ins for
`threading`, `time` and `datetime`, whose threads are work that a skip waits for.
"""

import datetime
import sys
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from localstack.services.stepfunctions import provider
from localstack.services.stepfunctions.asl.component.common.timeouts.timeout import TimeoutSeconds
from localstack.services.stepfunctions.asl.component.state.state_wait.wait_function import (
    wait_function,
)

from labengine.cloud import accounts, work
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.dates import LabDatetime

PACKAGE = "localstack.services.stepfunctions"


def account() -> accounts.AccountState:
    current = accounts.CURRENT.get()
    assert current
    return current


class LabTimeEvent:
    def __init__(self) -> None:
        self._set = False
        self._waiting: list[work.Pause] = []
        self._lock = threading.Lock()

    def is_set(self) -> bool:
        return self._set

    def clear(self) -> None:
        self._set = False

    def set(self) -> None:
        with self._lock:
            self._set = True
            waiting, self._waiting = self._waiting, []
        for pause in waiting:
            pause.end()

    def wait(self, timeout: float | None = None) -> bool:
        pause = work.Pause(account())
        with self._lock:
            if self._set:
                return True
            self._waiting.append(pause)
        pause.wait(None if timeout == TimeoutSeconds.DEFAULT_TIMEOUT_SECONDS else timeout)
        with self._lock:
            if timed_out := pause in self._waiting:
                self._waiting.remove(pause)
        return not timed_out


class Thread:
    native_id = None

    def __init__(self, target: Callable[..., None], args: tuple[Any, ...] = (), **_: Any) -> None:
        self._ended = LabTimeEvent()
        self._target, self._args = target, args

    def start(self) -> None:
        work.later(account(), 0, self._run)

    def join(self, timeout: float | None = None) -> None:
        self._ended.wait(timeout)

    def is_alive(self) -> bool:
        return not self._ended.is_set()

    def _run(self) -> None:
        try:
            self._target(*self._args)
        finally:
            self._ended.set()


def wait_state(self: Any, env: Any, wait_seconds: int) -> None:
    if wait_seconds > 0 and env.is_running():
        env.program_state_event.wait(wait_seconds)


@intercept("stepfunctions", "StartSyncExecution")
def wait_for_result(call: Call, proceed: Proceed) -> Any:
    return work.finish(call.account, proceed)


@intercept(
    "stepfunctions",
    *("DescribeExecution", "GetExecutionHistory", "ListExecutions"),
    *("GetActivityTask", "StopExecution"),
)
def catch_up(call: Call, proceed: Proceed) -> Any:
    """Otherwise polling an execution on a stopped clock would never see it start."""
    if call.account.clock.mode != "running" and not work.BUSY.get():
        call.account.advance(call.account.clock.now())
    return proceed()


def replace_in_interpreter() -> None:
    stand_ins = {
        "threading": SimpleNamespace(**vars(threading) | {"Thread": Thread, "Event": LabTimeEvent}),
        "time": SimpleNamespace(
            time=accounts.now, sleep=lambda seconds: LabTimeEvent().wait(seconds)
        ),
        "datetime": SimpleNamespace(**vars(datetime) | {"datetime": LabDatetime}),
        "Thread": Thread,
        "Event": LabTimeEvent,
        "TMP_THREADS": SimpleNamespace(append=lambda thread: None),  # never emptied
    }
    provider.datetime = stand_ins["datetime"]
    originals = {"datetime": datetime, "Event": threading.Event}
    for name, module in list(sys.modules.items()):
        if name.startswith((f"{PACKAGE}.asl.", f"{PACKAGE}.backend.")):
            for key in stand_ins.keys() & vars(module).keys():
                if key not in originals or vars(module)[key] is originals[key]:
                    setattr(module, key, stand_ins[key])


replace_in_interpreter()
wait_function.WaitFunction._wait_interval = wait_state
