"""Keep metrics in memory, on the account's clock, and read SQS's straight from its queues.

LocalStack's SQLite file outlives accounts, stamps real time, and matches dimensions by substring,
so a question about `orders` would take in `orders-dead`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from localstack.services.cloudwatch import provider_v2
from localstack.services.sqs.models import sqs_stores

from labengine.cloud import accounts
from labengine.cloud.clock import TOLERANCE
from labengine.cloud.services import missing
from labengine.cloud.services.sqs import metrics, timers


class Sample(NamedTuple):
    time: float
    unit: str
    weight: float
    total: float
    least: float
    most: float


STATISTICS: dict[str, Any] = {
    "SampleCount": lambda samples: sum(s.weight for s in samples),
    "Sum": lambda samples: sum(s.total for s in samples),
    "Average": lambda samples: sum(s.total for s in samples) / sum(s.weight for s in samples),
    "Minimum": lambda samples: min(s.least for s in samples),
    "Maximum": lambda samples: max(s.most for s in samples),
}
CUSTOM: dict[str, dict["Metric", list[Sample]]] = {}
"""What PutMetricData has stored, by account."""


@dataclass(frozen=True)
class Metric:
    account_id: str
    region: str
    namespace: str
    name: str
    dimensions: frozenset[tuple[str, str]] = field(default_factory=frozenset)

    @classmethod
    def named(cls, account_id: str, region: str, fields: dict[str, Any]) -> "Metric":
        pairs = frozenset((d["Name"], d["Value"]) for d in fields.get("Dimensions") or [])
        namespace, name = fields.get("Namespace", ""), fields.get("MetricName", "")
        return cls(account_id, region, namespace, name, pairs)

    def queue(self) -> Any:
        """The queue that reports this metric, if there is one."""
        store = sqs_stores.get(self.account_id, {}).get(self.region)
        match list(self.dimensions):
            case [("QueueName", name)] if (
                self.namespace == "AWS/SQS" and self.name in metrics.NAMES
            ):
                return store and store.queues.get(name)
        return None

    def stored(self) -> list[Sample]:
        return CUSTOM.get(self.account_id, {}).get(self, [])

    def samples(self, start: float, end: float) -> list[Sample]:
        if (queue := self.queue()) is None:
            return [sample for sample in self.stored() if start <= sample.time < end]
        timers.sweep(queue)
        unit = "Seconds" if self.name == metrics.AGE else "Count"
        with queue.mutex:
            points = list(queue.meter.datapoints(self.name, start, end))
        return [Sample(time, unit, 1, value, value, value) for time, value in points]

    def statistic(
        self, name: str, start: int, end: int, period: int, unit: str | None = None
    ) -> dict[int, float]:
        """By the start of each period that has data, oldest first."""
        if name not in STATISTICS:
            raise missing(f"the statistic {name}")
        periods = defaultdict(list)
        for sample in self.samples(start, end):
            if unit in (None, sample.unit):
                periods[start + int(sample.time - start) // period * period].append(sample)
        return {time: STATISTICS[name](periods[time]) for time in sorted(periods)}


def all_metrics(account_id: str, region: str) -> Iterator[Metric]:
    yield from (metric for metric in list(CUSTOM.get(account_id, {})) if metric.region == region)
    for queue_name in list(sqs_stores[account_id][region].queues):
        dimensions = frozenset([("QueueName", queue_name)])
        yield from (Metric(account_id, region, "AWS/SQS", n, dimensions) for n in metrics.NAMES)


def _samples_in(datum: dict[str, Any]) -> Iterable[Sample]:
    time = datum["Timestamp"].timestamp() if "Timestamp" in datum else accounts.now() + TOLERANCE
    unit = datum.get("Unit", "None")
    if given := datum.get("StatisticValues"):
        parts = (given[name] for name in ("SampleCount", "Sum", "Minimum", "Maximum"))
        samples = [Sample(time, unit, *parts)]
    else:
        values = [datum["Value"]] if "Value" in datum else datum.get("Values", [])
        counted = zip(values, datum.get("Counts") or [1] * len(values), strict=False)
        samples = [Sample(time, unit, n, n * value, value, value) for value, n in counted]
    return (sample for sample in samples if sample.weight)


class Database:
    """What LocalStack's provider asks of its CloudwatchDatabase."""

    def add_metric_data(self, account_id: str, region: str, namespace: str, data: Any) -> None:
        for datum in data or []:
            metric = Metric.named(account_id, region, datum | {"Namespace": namespace})
            CUSTOM.setdefault(account_id, {}).setdefault(metric, []).extend(_samples_in(datum))

    def get_units_for_metric_data_stat(
        self, account_id: str, region: str, metric_name: str, namespace: str, **span: datetime
    ) -> set[str]:
        start, end = span["start_time"].timestamp() - 60, span["end_time"].timestamp()
        return {
            sample.unit
            for metric in all_metrics(account_id, region)
            if (metric.namespace, metric.name) == (namespace, metric_name)
            for sample in metric.samples(start, end)
        }

    def get_metric_data_stat(
        self, account_id: str, region: str, query: Any, scan_by: str | None, **span: datetime
    ) -> dict[str, list[Any]]:
        asked = query["MetricStat"]
        step = min(60, asked["Period"])  # AWS rounds the start down
        start = int(span["start_time"].timestamp()) // step * step
        end = int(span["end_time"].timestamp())
        metric = Metric.named(account_id, region, asked["Metric"])
        found = metric.statistic(asked["Stat"], start, end, asked["Period"], asked.get("Unit"))
        times = sorted(found, reverse=scan_by != "TimestampAscending")
        return {"timestamps": times, "values": [found[time] for time in times]}

    def list_metrics(
        self, account_id: str, region: str, namespace: str | None, name: str | None, filters: Any
    ) -> dict[str, Any]:
        found = []
        for metric in all_metrics(account_id, region):
            has = dict(metric.dimensions)
            fits = all(
                f["Name"] in has and f.get("Value") in (None, has[f["Name"]]) for f in filters
            )
            if fits and namespace in (None, metric.namespace) and name in (None, metric.name):
                dimensions = [{"Name": key, "Value": has[key]} for key in sorted(has)]
                names = {"namespace": metric.namespace, "metric_name": metric.name}
                found.append({**names, "dimensions": dimensions})
        return {"metrics": found}


def forget(account: accounts.AccountState) -> None:
    CUSTOM.pop(account.id, None)


provider_v2.CloudwatchDatabase = Database
accounts.CLEANUPS.append(forget)
