"""Scenarios for chapter 4."""

from botocore.exceptions import ClientError

from labkit.cafe.queues import attribute, make_queue
from labkit.kernel import Anomaly, Arrivals, Exercise, Limits, Run, Work, ranges, rules

drain_queue = Exercise(
    "drain-queue",
    function="drain",
    lesson="04-queues#When nothing is there",
    limits=Limits(calls=3000),
    hints=[
        "Loop: receive, handle each message, delete it. The hard part is knowing when to stop. "
        "Which kind of empty reply can you believe?",
        "Pass `WaitTimeSeconds`, so that an empty reply is true, and remember that such a reply "
        "has no `Messages` key. Put `try` around `handle` alone, inside the loop over messages.",
        'Stop when `reply.get("Messages", [])` is empty. For each message, call `handle` under '
        "`try`, `continue` under `except Exception`, and delete it after that block.",
    ],
)


def orders(run: Run, count: int) -> list[str]:
    first = run.random.randint(1, 60)
    return [f"order {first + n}" for n in range(count)]


def close_up(run: Run, bodies: list[str], unreadable=(), error=None, why_left="") -> None:
    sqs = run.client("sqs")
    # An unreadable order is never handed out again, whatever timeout the answer receives with.
    aside = attribute(sqs, make_queue(sqs, "set-aside"), "QueueArn")
    once = {"RedrivePolicy": {"deadLetterTargetArn": aside, "maxReceiveCount": 1}}
    url = make_queue(sqs, "orders", VisibilityTimeout=43_200, **once if unreadable else {})
    seconds = 1 if len(bodies) < 50 else 0
    owed = [rules.consumed_once, rules.tries_at_most(1)]
    handle = Work(run, "handle", owed, on=url, seconds=seconds, advice={"Left behind": why_left})
    handle.send(bodies)
    for body in unreadable:
        handle.fail_on(body, error)
    run.answer.call(sqs, url, handle)
    handle.expect(owed)
    for event in run.events("released"):
        if event.label in unreadable:
            story = f"`handle` raised for {event.label}, and it was made visible again."
            raise Anomaly(
                "Unwanted change", story + " The loop could meet it for ever.", event.message
            )


@drain_queue.scenario("a few orders")
def a_few_orders(run: Run) -> None:
    close_up(run, orders(run, 3))


@drain_queue.scenario("a long line, with some equal orders, and short polls that miss")
def false_empties(run: Run) -> None:
    for good_polls in range(3):
        run.fault("false-empty", after=good_polls, times=2)
    bodies = orders(run, run.random.randint(22, 26))
    close_up(run, bodies + bodies[-2:], why_left="A short poll can be empty while messages wait.")


@drain_queue.scenario("a reply that is not full")
def partial_reply(run: Run) -> None:
    run.fault("partial-reply")
    close_up(run, orders(run, 5), why_left="A reply had held fewer than you asked for.")


@drain_queue.scenario("orders that can't be handled", error=ranges.errors())
def unreadable_orders(run: Run, error: Exception) -> None:
    bodies = orders(run, 14)
    close_up(run, [*bodies, bodies[0]], [*bodies[:10], bodies[11]], error)


@drain_queue.scenario("a hundred orders in a row fail, in the handler's own call to AWS")
def many_unreadable(run: Run) -> None:
    bodies = orders(run, 102)
    close_up(run, bodies, bodies[:-1], ClientError({"Error": {"Code": "NoSuchKey"}}, "GetObject"))


@drain_queue.scenario("any text", bodies=ranges.several(ranges.text()))
def any_text(run: Run, bodies: list[str]) -> None:
    close_up(run, bodies)


@drain_queue.scenario("any number of orders", count=ranges.counts())
def any_number(run: Run, count: int) -> None:
    close_up(run, orders(run, count))


send_batches = Exercise(
    "send-batches",
    function="send_all",
    lesson="04-queues#Ten at a time",
    limits=Limits(calls=400),
    hints=[
        "There are two jobs: cut the list into batches that respect both limits, and read each "
        "reply. A batch call can succeed while some of its entries fail.",
        "Count bytes, not characters: `len(body.encode())`. Use an entry's position in its batch "
        "as its `Id`, so that you can find the body of each entry under `Failed`. A reply with no "
        "failures may lack that key.",
        "Keep a list of bodies still to send. Take from its front while the batch has fewer than "
        "10 entries and the next body fits in 1,048,576 bytes. For each failure, add the body to "
        "your result if `SenderFault` is true, and otherwise put it back on the list.",
    ],
)

MEBIBYTE = 1_048_576


def send(run: Run, bodies: list[str], most_calls: int | None = None) -> None:
    sqs = run.client("sqs")
    url = make_queue(sqs, "orders")
    returned = run.answer.call(sqs, url, bodies)
    refused = [body for body in bodies if "garbled" in body]
    retry = "SQS had listed an entry under `Failed`, with `SenderFault` false."
    advice = {"Never delivered": retry} if run.events("fault") else {}
    wanted = [body for body in bodies if body not in refused]
    Arrivals(run, url, wanted, advice=advice).expect(rules.exactly_once)
    rules.returns(returned, refused, "For the bodies that SQS refused for good", any_order=True)
    calls = [e for e in run.events("call") if e.detail["operation"].startswith("SendMessage")]
    accepted = [call for call in calls if "error" not in call.detail]
    if most_calls and len(accepted) > most_calls:
        story = f"{len(bodies)} messages took {len(accepted)} calls, where {most_calls} are plenty."
        raise Anomaly("Wasted requests", story + " A batch holds 10 entries and 1 MiB.")


@send_batches.scenario("many orders, some of them equal")
def many_orders(run: Run) -> None:
    bodies = orders(run, 63)
    send(run, [bodies[0], *bodies, bodies[-1]], most_calls=8)


@send_batches.scenario("entries that fail for a while")
def passing_failures(run: Run) -> None:
    bodies = [f"{order} to go" for order in orders(run, 25)]
    for place, times in {2: 2, 15: 2, 24: 2}.items():
        run.fault("failed-entry", containing=bodies[place], times=times)
    send(run, [*bodies[:5], bodies[2], *bodies[5:], bodies[2]])


@send_batches.scenario("entries that SQS will never take")
def refused_entries(run: Run) -> None:
    bodies = [f"{order} to go" for order in orders(run, 13)]
    run.fault("failed-entry", containing=bodies[3])
    send(run, [*bodies[:4], *["garbled \x00"] * 2, *bodies[4:], " Long and garbled \x07 " * 9])


@send_batches.scenario("large orders, with accents")
def large_orders(run: Run) -> None:
    first, *others = orders(run, 17)
    bodies = [ranges.padded(f"{order} ", 125_000, "é") for order in others]
    send(run, [ranges.padded(f"{first} ", MEBIBYTE), *bodies], most_calls=6)


@send_batches.scenario("more entries fail than fit in one batch")
def many_failures(run: Run) -> None:
    bodies = [f"{order} to go" for order in orders(run, 12)]
    for body in bodies:
        run.fault("failed-entry", containing=body)
    send(run, [ranges.padded(body, 110_000) for body in bodies])


@send_batches.scenario("two orders that just fill a batch", size=ranges.around(MEBIBYTE))
def full_to_the_byte(run: Run, size: int) -> None:
    first, second = orders(run, 2)
    send(run, [first, ranges.padded(f"{second} ", size - len(first), "🥐")])


@send_batches.scenario("any text", bodies=ranges.several(ranges.text(refused=True)))
def any_text_to_send(run: Run, bodies: list[str]) -> None:
    for words in ("with spaces", "Tea", "to go"):
        run.fault("failed-entry", containing=words)
    send(run, bodies)


@send_batches.scenario("any number of orders", count=ranges.counts())
def any_number_to_send(run: Run, count: int) -> None:
    send(run, orders(run, count), most_calls=count * 9 // 80 + 2)
