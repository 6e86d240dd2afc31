"""Scenarios for chapter 9."""

import json
from functools import partial
from string import punctuation

from botocore.exceptions import ClientError

from labkit.cafe.queues import make_queue, receive
from labkit.kernel import Anomaly, Arrivals, Exercise, Limits, Run, Work, ranges, rules, show

fifo_accounts = Exercise(
    "fifo-accounts",
    function="send_transaction",
    lesson="09-fifo#Sending twice, arriving once",
    limits=Limits(calls=3000),
    hints=[
        "A FIFO send takes two IDs. One says what this message must stay in order with, and the "
        "other says which message it is.",
        "The group should be the smallest thing that has an order of its own. The deduplication "
        "ID must be the same on a retry, and different for any other transaction.",
        "Call `sqs.send_message` with `json.dumps(transaction)` as the body, the account as "
        "`MessageGroupId`, and the transaction's id as `MessageDeduplicationId`.",
    ],
)

IDS = {
    "Unexpected message": "The body must be the transaction's JSON, as `json.dumps` writes it.",
    "Never delivered": "Each transaction needs a deduplication ID of its own.",
    "Sent twice": "A retry must have the same deduplication ID, in any process and at any time.",
}


def send(run: Run, *rows: tuple[str, str, int], retry: bool = False) -> None:
    """Have the answer send transactions, and a new process the last one."""
    sqs = run.client("sqs", "a worker")
    url = make_queue(sqs, "bank.fifo", FifoQueue=True, VisibilityTimeout=600)
    sent = [{"id": id, "account": account, "amount": amount} for id, account, amount in rows]
    for transaction in sent if retry else sent[:-1]:
        run.answer.call(sqs, url, transaction)
    receive(sqs, url)
    run.sleep(298 if retry else 1)
    run.worker("your code, restarted").call(sqs, url, sent[-1])
    bank = Arrivals(run, url, sent, parse=json.loads, advice=IDS)
    bank.expect(rules.exactly_once, rules.in_order(lambda transaction: transaction["account"]))
    of_account, of_group = {}, {}
    for held in run.lab.peek(url):
        account = json.loads(held.body)["account"]
        if (first := of_account.setdefault(account, held)).group != held.group:
            story = f"Two transactions of {show(account)} are in different message groups. While "
            story += "one worker applies the first, another can get the second and finish sooner."
            raise Anomaly("Out of order", story, [first.id, held.id])
        if (other := of_group.setdefault(held.group, account)) != account:
            story = f"While a worker is busy with {show(other)}, no other can get the payment from "
            story += f"{show(account)}. Both are in the message group {show(held.group)}."
            raise Anomaly("Held up", story, [of_account[other].id, held.id])


@fifo_accounts.scenario("a deposit, and the same coffee bought twice")
def one_account(run: Run) -> None:
    card, price = f"card-{run.random.randint(2, 99)}", run.random.randint(2, 9)
    send(run, ("t9", card, 50), ("t10", card, -price), ("t11", "card-1", 0), ("t12", card, -price))


@fifo_accounts.scenario("a new process retries, just under five minutes later")
def caller_retries(run: Run) -> None:
    run.approach_midnight()  # where an id made from the time changes, however it is rounded
    send(run, (f"t{run.random.randint(2, 999)}", "card-7", -run.random.randint(2, 9)), retry=True)


@fifo_accounts.scenario("any ids and accounts", ids=ranges.several(ranges.ids("card")))
def any_ids(run: Run, ids: list[str]) -> None:
    accounts = [(f"t{n}", id, 2**53 + 1) for n, id in enumerate(ids)]
    send(run, *((id, "card-1", -5) for id in ids), *accounts)


@fifo_accounts.scenario("two payments whose id and account read the same when they are joined")
def joined_ids(run: Run) -> None:
    rows = []
    for n, mark in enumerate(["", *punctuation]):
        for one, other in [(f"a{n}{mark}b", f"c{n}"), (f"a{n}", f"b{mark}c{n}")]:
            rows += [(one, other, -5), (other, one, -5)]
    send(run, *rows)


@fifo_accounts.scenario("many accounts pay at once", count=ranges.counts(least=1))
def many_accounts(run: Run, count: int) -> None:
    send(run, *((f"t{n}", f"card-{n}", -4) for n in range(count)))


ordered_workers = Exercise(
    "ordered-workers",
    function="handle_batch",
    lesson="09-fifo#Order costs you workers",
    hints=[
        "There are two traps. A failure must stop one group and no other. And every message's "
        "timer started at the receive, so the last one can time out before you reach it.",
        "Keep a set of the groups that have failed, and pass over their messages. Before you "
        "start, work out how long the whole batch could take.",
        "First give every message a visibility timeout of 20 s for each message in the batch, plus "
        "a margin. Then loop: skip if the group has failed, `try` to apply, note the group under "
        "`except`, and delete under `else`.",
    ],
)

TIMERS = {
    "Processed twice": "Every timer started at the receive. A message in flight holds back only "
    "the later ones of its group, and only until it is deleted, so each needs its own extension."
}
GROUPS = ranges.ids("card").where(lambda id: len(id) > 3)
TEXTS = ranges.several(ranges.text("pay").where(lambda body: body not in (" ", "pay tea", "null")))


def play(run: Run, cards, seconds: int = 2, failing=(), bodies=(), error=None) -> None:
    """`cards` has the group of each message of the batch, and `failing` some places in it."""
    sqs = run.client("sqs", "your code")
    url, first = make_queue(sqs, "bank.fifo", FifoQueue=True), run.random.randint(1, 80)
    bodies = bodies or [f"payment {first + n} of card {card}" for n, card in enumerate(cards)]
    card_of = dict(zip(bodies, cards, strict=True)).get
    apply = Work(run, "apply", on=url, seconds=seconds, advice=TIMERS)
    apply.send(bodies, group=card_of)
    for place in failing:
        apply.fail_on(bodies[place], error or ClientError({}, "UpdateLedger"))
    messages = receive(sqs, url, most=10)
    messages.sort(key=lambda message: int(message["Attributes"]["SequenceNumber"]))
    job = run.answer.start(sqs, url, messages, apply)
    job.wait(3600)
    safe = [rules.in_order(card_of), rules.tries_at_most(1), rules.deleted_only_after]
    apply.expect(safe, rules.stays_hidden)
    job.result(within=1)
    apply.expect(rules.all_deleted)
    for place, item in enumerate(apply.order):
        is_stopped = any(cards[bad] == cards[place] and bad < place for bad in failing)
        if len(item.attempts) < len(item.due) and not is_stopped:
            story = f"Nothing before {show(item.value)} had failed in its group, yet it was never "
            apply.fail("Left behind", story + "applied.", item)
    run.sleep(300)
    apply.expect(safe)
    for held in (held for held in run.lab.peek(url) if held.state != "waiting"):
        story = f"Five minutes after `handle_batch` returned, {show(held.body)} was still hidden."
        raise Anomaly("Slow recovery", story, held.id)


for title, batch in {
    "three cards, and two transactions fail": {"cards": "789789787", "failing": [1, 3]},
    "a full batch of slow transactions": {"cards": "7897897877", "seconds": 20},
    "a failure early in a slow batch": {"cards": "7878888", "seconds": 20, "failing": [0]},
    "ten slow transactions on one card": {"cards": "7" * 10, "seconds": 20},
    "one slow transaction": {"cards": "7", "seconds": 20},
}.items():
    ordered_workers.scenario(title)(partial(play, **batch))


@ordered_workers.scenario("the first of ten fails at once", error=ranges.errors())
def nothing_applied(run: Run, error: Exception) -> None:
    play(run, "7" * 10, seconds=0, failing=[0], error=error)


@ordered_workers.scenario("any groups, of two messages each", cards=ranges.several(GROUPS))
def any_group(run: Run, cards: list[str]) -> None:
    play(run, cards * 2, failing=range(0, len(cards), 3))


@ordered_workers.scenario("any text, and two equal messages", bodies=TEXTS)
def any_text(run: Run, bodies: list[str]) -> None:
    play(run, "7" * (len(bodies) + 1), bodies=[*bodies, bodies[0]])
