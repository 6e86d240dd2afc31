"""The programs that `Cafe.start` runs. Each is a process, and imports little so it starts fast."""

from dataclasses import dataclass

ROLES = {
    "web": "tiers",
    "app": "tiers",
    "database": "tiers",
    "monolith": "services",
    "payments": "services",
    "accounts": "services",
    "images": "services",
    "transcoder": "transcoder",
}
"""The module that holds each role's function, which makes a handler from Settings."""


@dataclass(frozen=True)
class Settings:
    name: str
    stores: str
    """The folder for data that outlives the process."""
    calls: dict[str, int]
    """The port of each program that it depends on, by name."""
    version: int
    size: int
    order_seconds: float

    @property
    def role(self) -> str:
        return self.name.partition("-")[0]
