"""What a scenario has to work with: an account, a clock, seeded numbers and the answer."""

import random
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from labengine.accounts import environment
from labengine.accounts.account import Account, name_of
from labengine.confine import Limits
from labengine.judge import polls
from labengine.judge.fork_server import ProcessSpec
from labengine.judge.runner import LabTimeRunner, RealTimeRunner, Runner
from labengine.judge.scheduler import later
from labengine.judge.worker import Worker
from labengine.timeline import Event

NOWHERE = "http://127.0.0.1:0"


@dataclass(frozen=True)
class Setting:
    """What all the scenarios of an exercise share. `Exercise` describes each field."""

    function: str
    clock: str
    account: str | None
    limits: Limits


class Run:
    """One playing of one scenario."""

    def __init__(self, setting: Setting, source: str, seed: str, cleanup: ExitStack) -> None:
        self.random = random.Random(seed)
        self.cleanup = cleanup
        """Unwound when the scenario is over, after the answer's processes have ended."""
        self.folder = Path(
            cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        )
        """Scratch space, and the answer's working directory."""
        self._setting, self._source, self._seed = setting, source, seed
        self.printed = ""
        self._workers: list[Worker] = []
        self._marks: list[Event] = []
        self._faults: list[str] = []
        self._ports: set[int] = set()
        self._account: Account | None = None
        self._runner: Runner
        if setting.clock == "lab":
            self._account = cleanup.enter_context(Account("simulated"))
            self._runner = LabTimeRunner(setting.limits.wall_seconds, self._account)
        else:
            if setting.account:
                self._account = cleanup.enter_context(Account(setting.account))
            self._runner = RealTimeRunner(setting.limits.wall_seconds)

    @property
    def lab(self) -> Account:
        assert self._account, "On the real clock, give the Exercise an `account` to use AWS."
        return self._account

    @property
    def now(self) -> float:
        """Seconds since the scenario began."""
        return self._runner.now

    @cached_property
    def answer(self) -> Worker:
        """The worker for scenarios that need only one."""
        return self.worker("your code")

    def worker(self, name: str) -> Worker:
        """Another process that runs the answer. Its calls appear on timelines under `name`."""
        account, setting = self._account, self._setting
        spec = ProcessSpec(
            source=self._source,
            clock=setting.clock,
            epoch=account.epoch if account else 0,
            seed=f"{self._seed}/{len(self._workers)}",
            folder=self.folder,
            variables=account.variables(name) if account else environment.variables(NOWHERE),
            limits=setting.limits,
            ports=self._ports,
        )
        self._workers.append(Worker(name, setting.function, spec, self._runner))
        return self._workers[-1]

    def allow(self, *ports: int) -> None:
        """Let a confined answer connect to these too. Say so before a worker's first call."""
        self._ports.update(ports)

    def client(self, service: str, actor: str = "the café") -> Any:
        """A boto3 client for the scenario's own use. Its long polls follow the scenario's clock."""
        client = self.lab.client(service, actor)
        self.cleanup.callback(client.close)
        if isinstance(self._runner, LabTimeRunner):
            endpoint = client._endpoint
            endpoint.make_request = partial(polls.request, endpoint.make_request, self._runner)
        return client

    def approach_midnight(self) -> None:
        """Sleep until a minute before midnight in UTC, when any rounding of the time changes."""
        self.sleep((-60 - self.lab.epoch - self.now) % 86_400)

    def sleep(self, seconds: float) -> None:
        """Let time pass for everyone: the answer, the scenario's other tasks and the lab."""
        self._runner.sleep(seconds)

    def wait_until(self, ready: Callable[[], object], seconds: float) -> bool:
        """Let up to `seconds` pass, and say whether `ready()` came true. It must not wait."""
        return self._runner.wait(ready, seconds)

    def wait_for_message(self, queue: str, seconds: float) -> bool:
        """Let up to `seconds` pass, until the queue has a message waiting. Nothing is received."""
        until = later(self.now, seconds)
        while not any(held.state == "waiting" for held in self.lab.peek(queue)):
            if self.now >= until:
                return False
            self._runner.await_change(name_of(queue), until)
        return True

    def spawn(self, task: Callable[..., object], *args: Any) -> None:
        """Run `task(*args)` alongside, until it returns or the scenario ends."""
        self._runner.spawn(partial(task, *args))

    def fault(self, kind: str, operation: str | None = None, **script: Any) -> None:
        """`Lab.fault`. Verification requires that it strikes at least one known answer."""
        self.lab.fault(kind, operation, **script)
        self._faults.append(f"{kind} {operation or ''}".strip())

    def mark(self, kind: str, actor: str, about: str | dict[str, Any], on: str = "") -> None:
        """Put something on the timeline. With no account, marks are the whole timeline:
        "sent", "received", "released" and "deleted" then draw a message's states on queue `on`.
        """
        if self._account:
            self._account.mark(kind, actor, about)
        else:
            assert isinstance(about, str)
            detail = {} if on else {"marked": True}
            self._marks.append(
                Event(len(self._marks), self.now, kind, actor, on, about, "", detail)
            )

    def events(self, *kinds: str, on: str | None = None) -> list[Event]:
        """The trace so far, or these kinds of event on one queue or topic."""
        if self._account:
            return self._account.events(*kinds, on=on)
        wanted = (event for event in self._marks if not kinds or event.kind in kinds)
        return [event for event in wanted if on in (None, event.resource)]

    def play(self, scenario: Callable[["Run"], None]) -> None:
        """For the judge: run the scenario to its end, and leave nothing of it running."""
        try:
            self._runner.play(lambda: scenario(self))
        finally:
            self._runner.finish()
            for worker in self._workers:
                worker.kill()
            self._runner.close()
            self.printed = "".join(worker.close() for worker in self._workers)

    def struck(self) -> dict[str, bool]:
        """For the judge: whether each kind of scripted fault struck."""
        counts = self.lab.control("fired_faults") if self._faults else []
        fired = {name for name, count in zip(self._faults, counts, strict=False) if count}
        return {name: name in fired for name in self._faults}
