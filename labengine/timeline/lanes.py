"""Group events into lanes, one for each message in each queue, and work out its states."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from labengine.timeline.events import Event

STATE_AFTER = {
    "sent": "waiting",
    "duplicated": "waiting",
    "visible": "waiting",
    "released": "waiting",
    "received": "in flight",
    "deleted": None,
    "expired": None,
    "purged": None,
    "dead-lettered": None,
}
ENDS_A_SHIFT = {"finished", "failed", "crashed", "deleted", "released", "delete ignored"}


@dataclass(frozen=True)
class Span:
    state: str
    start: float
    end: float
    actor: str


@dataclass
class Lane:
    resource: str
    message: str
    label: str
    events: list[Event] = field(default_factory=list)

    def spans(self, until: float) -> list[Span]:
        changes = [event for event in self.events if event.kind in STATE_AFTER]
        ends = [event.time for event in changes[1:]] + [until]
        return [
            Span("delayed" if event.detail.get("delay") else state, event.time, end, event.actor)
            for event, end in zip(changes, ends, strict=False)
            if (state := STATE_AFTER[event.kind])
        ]

    def shifts(self) -> list[Span]:
        """When each worker was busy with the message, where it said when it stopped."""
        began: dict[str, float] = {}
        found = []
        for event in self.events:
            if event.kind == "received":
                began[event.actor] = event.time
            elif event.kind in ENDS_A_SHIFT and event.actor in began:
                found.append(Span("working", began.pop(event.actor), event.time, event.actor))
        return found


def lanes(events: Sequence[Event]) -> list[Lane]:
    """In order of first appearance. A mark joins the lane of the message that it names."""
    found: dict[tuple[str, str, int], Lane] = {}
    latest: dict[str | tuple[str, str], Lane] = {}
    for event in events:
        if not event.message:
            continue
        lane = None
        if event.detail.get("marked"):
            lane = latest.get((event.actor, event.message)) or latest.get(event.message)
        if lane is None:
            key = (event.resource, event.message, event.detail.get("copy", 0))
            label = (event.label or event.message) + (" (copy)" if key[2] else "")
            lane = found.setdefault(key, Lane(event.resource, event.message, label))
            for name in (event.message, event.label):
                latest[name] = latest[event.actor, name] = lane
        lane.events.append(event)
    return list(found.values())


def choose(everything: list[Lane], names: Sequence[str]) -> list[Lane]:
    """The lanes with these ids or labels. A label that was cut short matches its full text."""

    def named(lane: Lane, name: str) -> bool:
        label = lane.label.removesuffix(" (copy)")
        cut = label.endswith("…") and name.startswith(label[:-1])
        return cut or name in (lane.message, label)

    return [lane for lane in everything if any(named(lane, name) for name in names)]
