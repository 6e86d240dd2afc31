"""Add up each queue's CloudWatch metrics in memory, and work out datapoints only when asked.

Only changes are stored, by minute, so a quiet fortnight costs nothing. A minute's datapoint exists
once that minute is over, and a gauge gives the queue as it stood at the end.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from localstack.services.sqs.models import SqsQueue, StandardQueue
from localstack.utils.patch import patch

from labengine.cloud import accounts
from labengine.cloud.clock import TOLERANCE
from labengine.cloud.services.sqs import WATCHERS

GAUGES = VISIBLE, IN_FLIGHT, DELAYED = (
    "ApproximateNumberOfMessagesVisible",
    "ApproximateNumberOfMessagesNotVisible",
    "ApproximateNumberOfMessagesDelayed",
)
AGE, EMPTY = "ApproximateAgeOfOldestMessage", "NumberOfEmptyReceives"
COUNTED = {
    "sent": "NumberOfMessagesSent",
    "received": "NumberOfMessagesReceived",
    "deleted": "NumberOfMessagesDeleted",
}
NAMES = (*GAUGES, AGE, EMPTY, *COUNTED.values())
GAUGE_AFTER: dict[str, str | None] = {
    **dict.fromkeys(("sent", "duplicated", "visible", "released"), VISIBLE),
    **dict.fromkeys(("deleted", "expired", "purged", "dead-lettered"), None),
    "received": IN_FLIGHT,
}
POISON_RECEIVES = 3
"""A standard queue's age passes over a message that has been received this often."""


def minute_of(moment: float) -> int:
    return int((moment + TOLERANCE) // 60)


class Meter:
    def __init__(self) -> None:
        self.opened = self.changed = accounts.now()
        self.changes: dict[str, Counter[int]] = defaultdict(Counter)
        self.staying: Counter[int] = Counter()
        """How many messages that arrived in each second are still here."""
        self.last_left: dict[int, int] = {}
        """For each second of arrival, in order, the minute in which a message last left."""

    def add(self, name: str, moment: float, amount: int = 1) -> None:
        self.changes[name][minute_of(moment)] += amount
        self.changed = max(self.changed, moment)

    def oldest(self) -> float:
        """When the oldest message that is still here arrived."""
        return next(iter(self.staying), math.inf)

    def datapoints(self, name: str, start: float, end: float) -> Iterator[tuple[int, float]]:
        """Each finished minute that begins from `start` until `end`, with its value."""
        first = max(math.ceil(start / 60), minute_of(self.opened))
        minutes = range(first, min(math.ceil(end / 60), minute_of(accounts.now())))
        if name == AGE:
            yield from self._ages(minutes)
            return
        changes = self.changes[name]
        level = sum(change for minute, change in changes.items() if minute < first)
        for minute in minutes:
            level += changes[minute]
            yield 60 * minute, level if name in GAUGES else changes[minute]

    def _ages(self, minutes: range) -> Iterator[tuple[int, float]]:
        arrivals = iter(self.last_left)
        second = next(arrivals, None)
        for minute in minutes:
            while second and second not in self.staying and self.last_left[second] <= minute:
                second = next(arrivals, None)
            yield 60 * minute, max(0, 60 * (minute + 1) - second) if second else 0


@patch(SqsQueue.__init__)
def fit_meter(original: Any, queue: Any, *args: Any, **kwargs: Any) -> None:
    original(queue, *args, **kwargs)
    queue.meter = Meter()


def watch(kind: str, queue: Any, item: Any, actor: str, detail: dict[str, Any]) -> None:
    if kind not in GAUGE_AFTER:
        return
    meter, moment = queue.meter, detail.get("at") or accounts.now()
    arrived = int(item.created + TOLERANCE)
    with queue.mutex:
        if kind in ("sent", "duplicated"):
            item.gauge, item.ageing = None, True
            meter.staying[arrived] += 1
            meter.last_left.setdefault(arrived, 0)
        if item.gauge:
            meter.add(item.gauge, moment, -1)
        item.gauge = DELAYED if detail.get("delay") else GAUGE_AFTER[kind]
        if item.gauge:
            meter.add(item.gauge, moment)
        if kind in COUNTED and actor != "SQS":
            meter.add(COUNTED[kind], moment)
        poison = isinstance(queue, StandardQueue) and item.receive_count >= POISON_RECEIVES
        if item.ageing and (poison or not item.gauge):
            item.ageing = False
            meter.last_left[arrived] = max(meter.last_left[arrived], minute_of(moment))
            meter.staying[arrived] -= 1
            if not meter.staying[arrived]:
                del meter.staying[arrived]


WATCHERS.append(watch)
