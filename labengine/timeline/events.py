"""What the lab's trace is made of."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Event:
    """One call, or one step in a message's life. docs/the-lab.md lists the kinds."""

    number: int
    time: float
    """Seconds on the account's clock since the account was opened."""
    kind: str
    actor: str
    resource: str = ""
    """The name of a queue or topic."""
    message: str = ""
    """The message's id."""
    label: str = ""
    """A short name for the message, made from its body."""
    detail: dict[str, Any] = field(default_factory=dict)


def clock_time(seconds: float) -> str:
    """241 is "4:01", 3700 is "1:01:40", and whole days are counted in front."""
    days, rest = divmod(int(seconds + 0.0005), 86_400)
    hours, rest = divmod(rest, 3600)
    minutes = f"{rest // 60:02}:{rest % 60:02}"
    if days:
        return f"{days} d" + (f" {hours}:{minutes}" if hours or rest else "")
    return f"{hours}:{minutes}" if hours else minutes.removeprefix("0")
