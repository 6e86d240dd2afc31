"""An exercise: the function that it asks for, its hints and its scenarios."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from labengine.confine import Limits
from labengine.judge.run import Run, Setting


@dataclass(frozen=True)
class Scenario:
    title: str
    play: Callable[[Run], None]
    weight: float


@dataclass
class Exercise:
    name: str
    function: str
    hints: Sequence[str]
    clock: Literal["lab", "real"] = "lab"
    """On the lab's clock, the answer's sleeps and waits take no real time."""
    account: Literal["running", "stopped"] | None = None
    """On the real clock, the clock of the scenario's AWS account. None needs no account."""
    partial: bool = False
    """Whether each scenario earns its weight by itself."""
    limits: Limits = field(default_factory=Limits)
    scenarios: list[Scenario] = field(default_factory=list)

    @property
    def setting(self) -> Setting:
        return Setting(self.function, self.clock, self.account, self.limits)

    def scenario[F: Callable[[Run], None]](self, title: str, weight: float = 1) -> Callable[[F], F]:
        """Add a scenario. It passes by returning, and fails by raising an Anomaly."""

        def add(play: F) -> F:
            self.scenarios.append(Scenario(title, play, weight))
            return play

        return add
