"""Scenarios for chapter 20."""

import time

from kafka import OffsetAndMetadata

from labkit.cafe.streams import Topic, with_whole_joins
from labkit.kernel import (
    Anomaly,
    Arrivals,
    Exercise,
    Made,
    Patience,
    Run,
    Work,
    ranges,
    rules,
    show,
)
from labkit.servers.kafka import Kafka

commit_after_work = Exercise(
    "commit-after-work",
    function="consume",
    clock="real",
    lesson="20-kafka#Committed before it was done",
    hints=[
        "Three of `KafkaConsumer`'s defaults are against you: it has no group, a new group starts "
        "at the end, and it commits by itself whatever it has handed to you.",
        "A bare `consumer.commit()` covers all that the consumer has handed over. After `poll`, "
        "that is the whole batch. In `for record in consumer`, it is the records so far.",
        'Pass `group_id=group`, `auto_offset_reset="earliest"` and `enable_auto_commit=False`. '
        "Then, for each record in the consumer, call `handle(record.value)` and after it "
        "`consumer.commit()`.",
    ],
)


class Shift:
    """A topic with a backlog, and the answer as the only consumer in its group."""

    def __init__(self, run: Run, clicks: list, partitions: int = 3) -> None:
        self.run, self.places = run, {}
        self.topic = Topic(Kafka("checks").address, run.cleanup, "Clicks", partitions)
        self.group, self.log = f"Loyalty-{self.topic.name}", [[] for _ in range(partitions)]
        owed = [rules.none_twice, rules.in_order(self.places.get)]
        self.handle = Work(run, "handle", owed, on="clicks")
        self.click(clicks)

    def click(self, clicks: list) -> None:
        for click in clicks:
            self.log[self.places.setdefault(click, len(self.places) % len(self.log))].append(click)
            self.handle.add(click)
        self.topic.write({"key": b"-", "value": c, "partition": self.places[c]} for c in clicks)

    def start(self) -> None:
        servers = Made(with_whole_joins, self.topic.address)
        self.job = self.run.answer.start(servers, self.topic.name, self.group, self.handle)

    def uncommitted(self) -> list:
        """The clicks that are handled and not committed. Fails if any is the other way round."""
        committed, clicks = self.topic.committed(self.group), []
        self.handle.expect_so_far()
        for partition, log in enumerate(self.log):
            done = sum(len(self.handle.item(click).finished) for click in set(log))
            if (offset := committed.get(partition, 0)) > done:
                self.handle.acknowledge(click := [*log, b"the next click"][done])
                story = f"`handle` had not returned for {show(click)}, at offset {done} of "
                story += f"partition {partition}, but the group's committed offset was {offset}. "
                story += "The next consumer starts there, so nobody would ever handle that click."
                self.handle.fail("Acknowledged too early", story, self.handle.item(click))
            clicks += log[offset:done]
        return clicks

    def work_until(self, ready) -> None:
        """A consumer that is idle for a second gets a new click, to show where it is reading."""

        def is_ready() -> bool:
            self.uncommitted()
            if not ready():
                rules.keeps_running(self.job)
            return ready()

        for _ in range(10):
            if Patience(1).wait(self.run.answer, is_ready, progress=self.handle.undone):
                return
            self.click([b"late click %d" % len(self.handle.order)])
        self.handle.expect(rules.all_done)

    def catch_up(self) -> None:
        self.work_until(lambda: not self.handle.undone())
        Patience(10).wait(self.run.answer, lambda: not self.uncommitted(), hurry=True)
        rules.keeps_running(self.job)
        for click in self.uncommitted():
            story = "10 s after the last click was handled, the group's offset was not past "
            story += f"{show(click)}. A committed offset names the next record to read."
            self.handle.fail("Never acknowledged", story, self.handle.item(click))


def numbered(run: Run, count: int) -> list[bytes]:
    first = run.random.randint(100, 800)
    return [b"click %d" % (first + n) for n in range(count)]


@commit_after_work.scenario("a new group meets a backlog, and the power can fail at any click")
def power_cut(run: Run) -> None:
    def look(click: bytes) -> None:
        """The answer stands still in `handle`. Commits on their way get time to arrive."""
        if len(run.calls("handle")) in (1, 45):
            Patience(0.2).wait(run.answer, lambda: False, progress=shift.uncommitted)
        if not Patience(1).wait(run.answer, lambda: len(shift.uncommitted()) < 10):
            first, *others = shift.uncommitted()
            story = f"With {show(click)}, {len(others) + 2} clicks were handled and not committed. "
            story += f"A power cut would repeat them all, from {show(first)}. The task allows 10."
            shift.handle.fail("Processed twice", story, *map(shift.handle.item, [first, click]))

    shift = Shift(run, numbered(run, 71))
    shift.handle.effect = look
    shift.start()
    shift.catch_up()


@commit_after_work.scenario("the group has read some, and ten quiet minutes pass", parallel=True)
def old_group(run: Run) -> None:
    shift = Shift(run, numbered(run, 30))
    offsets = {at: run.random.randint(1, 8) for at in shift.topic.partitions}
    for at, offset in offsets.items():
        for click in shift.log[at.partition][:offset]:
            shift.handle.perform("an earlier consumer", click)
    places = {at: OffsetAndMetadata(offset, "", -1) for at, offset in offsets.items()}
    for error in shift.topic.admin.alter_group_offsets(shift.group, places).values():
        assert not error.errno, error
    shift.start()
    shift.catch_up()
    run.silence()
    shift.click([shift.log[0][-1]])  # two clicks can have the same value
    shift.catch_up()


@commit_after_work.scenario("handle raises", error=ranges.errors())
def handle_raises(run: Run, error: Exception) -> None:
    shift = Shift(run, clicks := numbered(run, 14), partitions=2)
    shift.handle.fail_on(clicks[7], error)
    shift.start()
    shift.work_until(lambda: shift.handle.item(clicks[7]).attempts)
    Patience(10).wait(run.answer, lambda: shift.job.done, progress=shift.uncommitted, hurry=True)
    shift.uncommitted()
    if not shift.job.done:
        story = f"`handle` raised on {show(clicks[7])}, and 10 s later `consume` still ran."
        shift.handle.fail("Did not stop", story, shift.handle.item(clicks[7]))


CLICKS = ranges.several(ranges.binary("click", none=True))
CLICKS = CLICKS.plus([b"click %d" % n for n in range(1001)], "A backlog can be long.", large=True)


@commit_after_work.scenario("any records, in any number of partitions", clicks=CLICKS)
def any_records(run: Run, clicks: list) -> None:
    shift = Shift(run, [*clicks, b"the last click"], partitions=13 if len(clicks) > 13 else 1)
    shift.start()
    shift.catch_up()
    for click in (click for click in clicks if not click):  # alone in a poll
        shift.click([click])
        shift.catch_up()


replay = Exercise(
    "replay",
    function="replay",
    clock="real",
    lesson="20-kafka#Reading it again",
    hints=[
        "Take it partition by partition, with `assign` and no group. Before you read anything, "
        "ask where each partition's stretch begins and where it ends.",
        "`offsets_for_times` gives the beginnings, with `None` where nothing is that recent, and "
        "`end_offsets` the ends. `flush` waits for sends but does not raise their errors.",
        "For each partition with a beginning: `assign`, `seek`, and `poll` while `position` is "
        "below the end. Send each record with its key, keep the futures that `send` returns, and "
        "call `get()` on every one before you return.",
    ],
)

LATE = b"a new order"


def copy(run: Run, orders: list[list], old: int, busy=False, partitions=3, since=None) -> None:
    """Each order is a key and a value. The first `old` come just before `since_ms`."""
    address, limit = Kafka("checks").address, {"max.message.bytes": "50000"}
    source = Topic(address, run.cleanup, "Orders", partitions)
    target = Topic(address, run.cleanup, "Corrections", 2, **limit)
    moment, keys = int(time.time() - 3600) * 1000, list(dict.fromkeys(key for key, _ in orders))
    places = {key: -n % partitions for n, key in enumerate(keys)}
    times = [moment + (n - old) // 2 for n in range(len(orders))]  # two in each millisecond
    source.write(
        {"key": key, "value": value, "partition": places[key], "timestamp_ms": at}
        for (key, value), at in zip(orders, times, strict=True)
    )
    since = moment if since is None else since
    job = run.answer.start(Made(with_whole_joins, address), source.name, target.name, since)
    run.spawn(lambda: job.wait(600) and run.answer.kill())

    def copied() -> int:
        source.write({"key": LATE, "value": LATE, "partition": n} for n in (0, 2) * busy)
        return min(sum(target.ends().values()), len(orders) - old)

    if not Patience(20).wait(run.answer, lambda: job.done, progress=copied):
        story = "After 20 s `replay` still ran. A topic has no last record, so decide where to "
        raise Anomaly("Did not stop", f"{story}stop before you start.{run.answer.whereabouts()}")
    is_refused = any(len(value or b"") > 50_000 for _, value in orders)
    job.result(may_raise=is_refused)
    if not job.error:
        copies = [[record.key, record.value] for record in target.read() if record.value != LATE]
        is_old = any(each in orders[:old] for each in copies)
        why = "It is older than `since_ms`." if is_old else "A copy keeps its key and its value."
        hidden = "It was refused as too large. " * is_refused + "`replay` returned all the same."
        advice = {"Unexpected message": why, "Never delivered": hidden}
        arrivals = Arrivals(run, "corrections", orders[old:], copies, advice=advice)
        arrivals.expect(rules.exactly_once, rules.in_order(lambda order: order[0] or order))


def some_orders(run: Run, count: int, customers: int = 6) -> list[list]:
    first = run.random.randint(100, 800)
    return [[b"customer %d" % (n % customers), b"order %d" % (first + n)] for n in range(count)]


@replay.scenario("the shop is closed, and there is a lot to copy")
def closed_shop(run: Run) -> None:
    copy(run, some_orders(run, 1110), old=9)


@replay.scenario("two partitions have nothing so recent, and orders keep arriving", parallel=True)
def open_shop(run: Run) -> None:
    orders = some_orders(run, 30, customers=3)
    recent = [order for order in orders[9:] if order[0] != b"customer 1"]
    copy(run, orders[:9] + recent, old=9, busy=True, partitions=4)


PLACES = ranges.ordinary(12).plus(119, "The record that is refused can be the last.")
for early in (13, 14):  # a producer fails the later sends of one partition, but not the other's
    PLACES = PLACES.plus(early, "A send can fail although those after it succeed.")


@replay.scenario("the target refuses one record", place=PLACES)
def refused_record(run: Run, place: int) -> None:
    orders = some_orders(run, 120, customers=1 if place == 119 else 7)
    orders[place][1] = orders[place][1].ljust(60_000, b".")
    copy(run, orders, old=9)


ODD = ranges.binary("order", none=True)


@replay.scenario("any keys and values, in any number of partitions", odd=ranges.several(ODD))
def any_records_to_copy(run: Run, odd: list) -> None:
    orders = [[b"customer 7", each] for each in odd] + [[each, b"order 7"] for each in odd]
    wide = 101 if None in odd else 3
    orders += [[b"customer 1", b"%d" % n * 20_000] for n in range(10, wide // 2)]  # past one fetch
    copy(run, [*some_orders(run, wide, wide), *orders, orders[0]], old=0, partitions=wide)


MOMENTS = ranges.ordinary(None).plus(0, "A replay can start from the beginning of time.")
MOMENTS = MOMENTS.plus(2**42, "There may be nothing so recent in the whole topic.")


@replay.scenario("any moment", since=MOMENTS)
def any_moment(run: Run, since: int | None) -> None:
    copy(run, some_orders(run, 6), old={None: 5, 0: 0}.get(since, 6), since=since)
