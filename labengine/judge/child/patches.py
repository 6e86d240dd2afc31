"""Route the standard library's ways of waiting through the lab's clock.

Several of these names are private, so the tests keep an answer written in each style.
"""

import concurrent.futures.thread
import queue
import sched
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

from botocore.client import BaseClient
from botocore.endpoint import Endpoint

from labengine.judge import polls, protocol
from labengine.judge.child.labtime import LabTime

PATIENCE_FOR_A_PROGRAM = 5
UPTIME = 100_000  # a monotonic clock that starts at 0 would hide `last = 0` mistakes


def patch_waits(lab: LabTime) -> None:
    for route in (_programs, _clocks, _locks, _threads, _event_loops, _aws_calls, _real_waits):
        route(lab)


def _replace(owner: Any, **members: Any) -> None:
    for name, member in members.items():
        setattr(owner, name, member)


def _polled(lab: LabTime, look: Callable[..., Any]) -> Callable[..., Any]:
    def poll(*args: Any) -> Any:
        lab.count_poll()
        return look(*args)

    return poll


def _programs(lab: LabTime) -> None:
    """Another program runs in real time, and a wait for it takes no lab time."""
    poll = subprocess.Popen.poll

    def poll_after_a_wait(process: Any) -> int | None:
        if not vars(process).get("_was_polled") and lab.scheduler.current():
            process._was_polled = True
            with suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE_FOR_A_PROGRAM)
        return poll(process)

    def signal_at_once(process: Any, number: int) -> None:
        process._was_polled = True
        send_signal(process, number)

    send_signal = subprocess.Popen.send_signal
    _replace(subprocess, time=SimpleNamespace(**vars(time)))
    _replace(subprocess.Popen, poll=poll_after_a_wait, send_signal=signal_at_once)


def _clocks(lab: LabTime) -> None:
    monotonic = _polled(lab, lambda: UPTIME + lab.scheduler.now)
    _replace(time, sleep=lab.sleep, monotonic=monotonic, perf_counter=monotonic)
    _replace(time, monotonic_ns=lambda: round(monotonic() * 1e9))
    _replace(lab.calendar, time_ns=_polled(lab, lab.calendar.time_ns))  # every way to read the date
    _replace(time, perf_counter_ns=time.monotonic_ns)
    _replace(threading, _time=monotonic)
    _replace(queue, time=monotonic)
    sched.scheduler.__init__.__defaults__ = (monotonic, lab.sleep)


def _locks(lab: LabTime) -> None:
    class Lock:
        """Only one thread runs at a time, so a flag is enough."""

        def __init__(self) -> None:
            self._held = False

        def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
            seconds = 0 if not blocking else None if timeout < 0 else timeout
            if not lab.wait(lambda: not self._held, seconds):
                return False
            self._held = True
            return True

        def release(self, *_: object) -> None:
            if not self._held:
                raise RuntimeError("release unlocked lock")
            self._held = False

        def locked(self) -> bool:
            return self._held

        __enter__, __exit__, _at_fork_reinit = acquire, release, __init__

    _replace(threading, Lock=Lock, _allocate_lock=Lock, _CRLock=None)
    _replace(queue, SimpleQueue=vars(queue)["_PySimpleQueue"])
    _replace(concurrent.futures.thread, _global_shutdown_lock=Lock())
    _replace(threading.Event, is_set=_polled(lab, threading.Event.is_set))
    _replace(concurrent.futures.Future, done=_polled(lab, concurrent.futures.Future.done))


def _threads(lab: LabTime) -> None:
    start, join, is_alive = (
        vars(threading)["_start_joinable_thread"],
        threading.Thread.join,
        threading.Thread.is_alive,
    )

    def start_in_turn(bootstrap: Any, **options: Any) -> Any:
        bootstrap.__self__._task, take_turns = lab.scheduler.add_task(bootstrap)
        return start(take_turns, **options)

    def join_in_turn(thread: Any, timeout: float | None = None) -> None:
        if not hasattr(thread, "_task") or thread is threading.current_thread():
            join(thread, timeout)
        else:
            lab.wait(lambda: thread._task.done, timeout)

    def has_turns_left(thread: Any) -> bool:
        return not thread._task.done if hasattr(thread, "_task") else is_alive(thread)

    _replace(threading, _start_joinable_thread=start_in_turn)
    _replace(threading.Thread, join=join_in_turn, is_alive=_polled(lab, has_turns_left))


def _event_loops(lab: LabTime) -> None:
    select = selectors.DefaultSelector.select

    def select_in_turn(selector: Any, timeout: float | None = None) -> Any:
        lab.wait(lambda: select(selector, 0), timeout)
        return select(selector, 0)

    _replace(selectors.DefaultSelector, select=select_in_turn)


def _aws_calls(lab: LabTime) -> None:
    make_request, send_once = Endpoint.make_request, Endpoint._get_response

    def poll_in_turn(endpoint: Endpoint, *request: Any) -> Any:
        return polls.request(partial(make_request, endpoint), lab, *request)

    def send_on_time(endpoint: Endpoint, *request: Any) -> Any:
        lab.sync_with_lab()
        return send_once(endpoint, *request)

    def call_unless_silent(client: BaseClient, operation: str, params: Any) -> Any:
        if operation != "ReceiveMessage":
            return call(client, operation, params)
        queue = str(params.get("QueueUrl")).rpartition("/")[2]
        return lab.repeat_if_silent(queue, repr(params), partial(call, client, operation, params))

    call = BaseClient._make_api_call
    _replace(BaseClient, _make_api_call=call_unless_silent)
    _replace(Endpoint, make_request=poll_in_turn, _get_response=send_on_time)


def _real_waits(lab: LabTime) -> None:
    """These would run on real time and look like a wrong answer. Say so instead."""

    def give_up(what: str, *_: object) -> None:
        lab.post(protocol.RealWait(what))
        lab.wait(lambda: False)

    def notice_forks(event: str, _: object) -> None:
        if event == "os.fork":
            give_up("another process")

    sys.addaudithook(notice_forks)
    on_signals = partial(give_up, "a signal timer")
    _replace(signal, alarm=on_signals, setitimer=on_signals)
