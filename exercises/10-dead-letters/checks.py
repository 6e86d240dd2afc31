"""Scenarios for chapter 10."""

from collections import Counter
from itertools import batched, cycle

from labkit.cafe import dice
from labkit.cafe.queues import attribute, make_queue, receive
from labkit.kernel import Anomaly, Arrivals, Exercise, Limits, Made, Run, Work, ranges, rules, show
from labkit.kernel.troubles import crash, refusal

dead_letter_queue = Exercise(
    "dead-letter-queue",
    function="add_dead_letter_queue",
    lesson="10-dead-letters#Setting it aside",
    hints=[
        "Create the new queue first, then put a `RedrivePolicy` on the source. The end of the "
        "source's URL gives you its name, and tells you its kind.",
        "A FIFO source needs a FIFO dead-letter queue, whose name also ends in `.fifo`. And in a "
        "standard queue, a message's age counts from its first send.",
        "Cut the name short, and add a checksum of all of it, such as `zlib.crc32`. Set "
        "`MessageRetentionPeriod` to 14 days. The policy is `json.dumps` of a dictionary with "
        "`deadLetterTargetArn` (the new queue's `QueueArn`) and `maxReceiveCount` (`tries`).",
    ],
)

DAY = 86_400
NAMES = ranges.names("photos").plus("photos-fifo", "Only `.fifo` marks a FIFO queue.")
NAMES = NAMES.plus("videos-".ljust(79, "x") + "1", "Two long names can differ only at the start.")
NAMES = NAMES.plus(f"photos-{'x' * 32}y{'x' * 39}1", "Long names can differ in the middle.")
TRIES = ranges.ordinary(2, 3, 4).plus(1, "One try can be enough.").plus(1000, "SQS allows 1,000.")


def settings(sqs, url: str) -> dict[str, str]:
    found = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    return {k: v for k, v in found.items() if k not in ("RedrivePolicy", "LastModifiedTimestamp")}


def poison(run: Run, name: str, tries: int, days: int = 0, **attributes) -> None:
    """Have the answer equip a new queue, and keep failing a message until it is `days` old."""
    sqs, timeout, ids = run.client("sqs", "worker"), 45 if tries < 10 else 0, {}
    if name.endswith(".fifo"):
        attributes["FifoQueue"], ids = True, {"MessageGroupId": "a", "MessageDeduplicationId": "1"}
    url = make_queue(sqs, name, VisibilityTimeout=timeout, **attributes)
    before, others = settings(sqs, url), sqs.list_queues()["QueueUrls"]
    dead = run.answer.call(sqs, url, tries)
    if dead not in sqs.list_queues()["QueueUrls"] or dead == url:
        raise Anomaly("Wrong result", f"Return the new queue's URL, not {show(dead)}.")
    if dead in others:
        story = f"`{name}` was given `{dead.split('/')[-1]}`, which another queue already had."
        raise Anomaly("Id reused", story)
    for key, value in settings(sqs, url).items() - before.items():
        raise Anomaly("Unwanted change", f"The {key} of `{name}` was changed to {value}.")
    photo, deliveries = f"photo {run.random.randint(2, 99)}", 0
    id = sqs.send_message(QueueUrl=url, MessageBody=photo, **ids)["MessageId"]
    run.sleep(max(0, days * DAY - tries * timeout))
    while deliveries <= tries + 1 and receive(sqs, url):
        deliveries += 1
        if timeout:
            run.sleep(timeout)
    story = f"With `tries` = {tries}, {photo} was delivered {deliveries} times"
    if not run.events("sent", on=dead):
        raise Anomaly("Never set aside", f"{story}, and never reached the queue you returned.", id)
    if deliveries != tries:
        anomaly = "Tried too often" if deliveries > tries else "Gave up too soon"
        raise Anomaly(anomaly, f"{story} before it moved.", id)
    run.sleep(3 * DAY - 0.5 if days else 0)
    if run.events("expired", on=dead):
        story = f"{photo} was moved when it was {days} days old, and expired less than three days "
        raise Anomaly("Expired", story + "later. A standard queue counts from the first send.", id)


@dead_letter_queue.scenario("two standard queues and a FIFO queue, with old messages")
def three_queues(run: Run) -> None:
    poison(run, "photos", run.random.randint(2, 6), days=3)
    poison(run, "photos.fifo", 5, days=3)
    poison(run, "archive", 2, days=10, MessageRetentionPeriod=14 * DAY)


@dead_letter_queue.scenario("any names and tries", names=ranges.several(NAMES, 1), tries=TRIES)
def any_names(run: Run, names: list[str], tries: int) -> None:
    for name in names:
        poison(run, name, tries)
        poison(run, f"{name[:20]}{name[20:][-55:]}.fifo", 1)


retry_with_backoff = Exercise(
    "retry-with-backoff",
    function="attempt",
    lesson="10-dead-letters#When the message is innocent",
    hints=[
        "The message itself knows how often it has been received, and its visibility timeout "
        "decides when it comes back.",
        '`message["Attributes"]["ApproximateReceiveCount"]` is a string, and is "1" on the first '
        "receive. Cap the longest wait first, and add the jitter after that.",
        "Under `except`, take `longest = min(10 * 2 ** (receives - 1), 900)`, and change the "
        "visibility timeout to `random.randint(longest // 2, longest)`. Delete under `else`.",
    ],
)

LUCK = "The check made `random` give an end of its range, as sooner or later it will."
DICE = ranges.ordinary(None).plus("lowest", LUCK).plus("highest", LUCK)
RECEIVES = (
    ranges.ordinary(1).plus(3, "An outage can last.").plus(9, "In time, waits reach the cap.")
)
AGES = ranges.ordinary(20).plus(1100, "A message can keep failing for two weeks.", large=True)


def emails(run: Run, bodies: list[str]) -> Work:
    handle = Work(run, "handle", on=make_queue(run.client("sqs"), "emails"))
    handle.send(bodies)
    return handle


def try_once(run: Run, worker, handle: Work, message: dict, error=None, luck=None) -> float:
    """Have the answer attempt a message. Returns how long it then stays hidden."""
    body, id, start = message["Body"], message["MessageId"], run.now
    calls = len(run.calls("handle"))
    handle.fail_on(body, error, times=1e9)
    job = worker.start(run.client("sqs"), Made(dice.load, luck, handle.on), message, handle)
    if not job.wait(1.001):
        raise Anomaly("Held up", f"A second after it got {show(body)}, you were still waiting.", id)
    job.result(may_raise=bool(job.error and job.error.type.endswith(type(error).__name__)))
    if (calls := len(run.calls("handle")) - calls) != 1:
        story = f"For one receive of {show(body)}, `handle` was called {calls} times."
        raise Anomaly("Tried too often" if calls else "Left behind", story, id)
    held = {each.id: each for each in run.lab.peek(handle.on) if each.body == body}
    if held.keys() - {id}:
        story = f"{show(body)} was sent again. A copy's receive count starts from zero, so it "
        raise Anomaly("Sent twice", story + "never reaches a dead-letter queue.", [id, *held])
    if not (error and held):
        handle.expect(rules.deleted_only_after, rules.all_deleted)
        return 0
    receives = int(message["Attributes"]["ApproximateReceiveCount"])
    wait, longest = held[id].hidden_for + run.now - start, min(10 * 2 ** (receives - 1), 900)
    if not longest / 2 <= round(wait, 3) <= longest:
        run.sleep(wait)
        story = f"On receive number {receives} of {show(body)}, `handle` raised `{error!r}`. "
        story += (
            f"It came back after {wait:g} s. The wait must be from {longest // 2} to {longest} s."
        )
        raise Anomaly("Wrong wait", story, id)
    return wait


@retry_with_backoff.scenario("a receipt fails ten times on two workers, then succeeds", luck=DICE)
def long_outage(run: Run, luck: str | None) -> None:
    handle = emails(run, [f"receipt {run.random.randint(2, 99)}"])
    errors = [ConnectionError("the mail service is down"), *(e.value for e in ranges.errors().ends)]
    workers = cycle([run.worker("worker A"), run.worker("worker B")])
    for error, worker in zip([*errors, *errors, None], workers, strict=False):
        [message] = receive(run.client("sqs", worker.name), handle.on)
        run.sleep(try_once(run, worker, handle, message, error, luck))


@retry_with_backoff.scenario("thirty receipts fail together", receives=RECEIVES)
def failing_together(run: Run, receives: int) -> None:
    sqs = run.client("sqs", "your code")
    handle = emails(run, [f"receipt {n + 1}" for n in range(30)])
    for _ in range(receives):
        run.sleep(30)
        messages = [message for _ in range(3) for message in receive(sqs, handle.on, most=10)]
    waits = {try_once(run, run.answer, handle, each, ConnectionError()) for each in messages}
    if len(waits) == 1:
        run.sleep(wait := waits.pop())
        story = f"Thirty receipts failed together on receive number {receives}, and all came back "
        story += f"exactly {wait:g} s later, to hit the mail service at once."
        handle.fail("No jitter", story, *handle.order[:4])


@retry_with_backoff.scenario("an old message, with any text", receives=AGES)
def old_message(run: Run, receives: int) -> None:
    handle, sqs = emails(run, [' "Reçu 🥐"\n' + "x" * 100]), run.client("sqs", "your code")
    for _ in range(receives):
        sqs.receive_message(QueueUrl=handle.on, VisibilityTimeout=0)
    try_once(run, run.answer, handle, receive(sqs, handle.on)[0], ConnectionError())


redrive = Exercise(
    "redrive",
    function="redrive",
    lesson="10-dead-letters#Sending it back",
    limits=Limits(calls=4000),
    hints=[
        "SQS can't move one chosen message. Receive it, send a copy, and delete the original, in "
        "the order that survives a crash.",
        "A receive returns message attributes only if you ask for them. A message that you leave "
        "must stay hidden until you are done, or your loop will never find the queue empty.",
        'Long poll with `MessageAttributeNames=["All"]` until a reply is empty. For each fixed '
        'message, send with `MessageAttributes=message.get("MessageAttributes", {})`, and then '
        "delete. Do nothing to the others.",
    ],
)

TAGS = {f"tag.{n}": {"DataType": "Number.id", "StringValue": str(n)} for n in range(9)}
TAGS["Checksum"] = {"DataType": "Binary", "BinaryValue": b"\x89"}
ADVICE = {
    "Unexpected message": "Only what `is_fixed` accepts may go back, and unchanged.",
    "Never delivered": "It is fixed, and was left among the dead letters.",
}


def dead_letters(run: Run, bodies: list[str]) -> tuple[str, str]:
    """A dead-letter queue and its source. Each swan has message attributes."""
    dead = make_queue(sqs := run.client("sqs"), "photos-dead")
    policy = {"deadLetterTargetArn": attribute(sqs, dead, "QueueArn"), "maxReceiveCount": 1}
    url = make_queue(sqs, "photos", RedrivePolicy=policy)
    entries = [
        {"Id": str(n), "MessageBody": body, "MessageAttributes": TAGS if "swan" in body else {}}
        for n, body in enumerate(bodies)
    ]
    for batch in batched(entries, 10, strict=False):
        sqs.send_message_batch(QueueUrl=url, Entries=batch)
        receive(sqs, url, most=10)
    run.sleep(30)
    receive(sqs, url)
    return dead, url


@redrive.scenario("any text", bodies=ranges.several(ranges.text("swan")))
def move(run: Run, bodies: list[str], *anywhere) -> None:
    """Have the answer redrive these dead letters. The raw files are still poison."""
    sqs, fixed = run.client("sqs"), [body for body in bodies if not body.endswith(".raw")]
    dead, url = dead_letters(run, bodies)
    ids, asked = {held.id for held in run.lab.peek(dead)}, Counter()

    def is_fixed(body) -> bool:
        if body not in bodies:
            raise Anomaly("Wrong argument", f"`is_fixed` takes a message's body, not {show(body)}.")
        asked[body] += 1
        if asked[body] > 30:
            story = f"You asked about {show(body)} 30 times. A message that you leave must stay "
            raise Anomaly("Did not stop", story + "hidden, or the queue never looks empty.", body)
        return body in fixed

    with run.anywhere(*anywhere):
        (job := run.answer.start(sqs, dead, url, is_fixed)).wait(3600)
    failed = run.troubled or bool(run.events("fault", on=url))
    job.result(within=1, may_raise=failed)
    run.sleep(600)
    back, left = Arrivals(run, url, fixed, advice=ADVICE), run.lab.peek(dead)
    back.expect(rules.none_unexpected, rules.none_twice)
    moved = run.lab.peek(url)
    present = Counter(held.body for held in [*left, *moved])
    for body in Counter(bodies) - present:
        raise Anomaly("Message lost", f"{show(body)} is in neither queue.", body)
    for body in (held.body for held in left if held.id not in ids):
        story = f"{show(body)} was sent to the dead-letter queue again. The copy has a new id, "
        raise Anomaly("Unwanted change", story + "which no log knows.", body)
    if job.error or run.answer.killed:
        return
    back.expect([] if failed else rules.all_done)
    for body in present - Counter(bodies):
        raise Anomaly("Never deleted", f"{show(body)} was copied, and is in both queues.", body)
    while messages := receive(sqs, url, most=10):
        for swan in (message for message in messages if "swan" in message["Body"]):
            if not TAGS.items() <= swan.get("MessageAttributes", {}).items():
                story = f"{show(swan['Body'])} went back with a message attribute missing or "
                story += "changed. It had nine numbers and the binary `Checksum`."
                raise Anomaly("Unexpected message", story, swan["MessageId"])
    rules.returns(job.value, len(moved), f"With {len(moved)} moved")
    for held in (held for held in left if held.state != "waiting"):
        story = f"Ten minutes after you returned, {show(held.body)} was still hidden."
        raise Anomaly("Slow recovery", story, held.id)


@redrive.scenario("some photos are fixed, two were uploaded twice, and short polls miss")
def some_fixed(run: Run) -> None:
    for good_polls in (1, 2, 3):
        run.fault("false-empty", actor="your code", after=good_polls, times=2)
    run.fault("partial-reply", actor="your code")
    raw = [f"photo-{number}.raw" for number in run.random.sample(range(100, 999), 32)]
    move(run, [raw[0], "swan.png", *raw[1:], "heart.png", "swan.png", raw[0], "tulip.png"])


@redrive.scenario("a power cut or a failed send, at any moment")
def troubled(run: Run) -> None:
    move(run, ["swan.png", "fern.raw", "heart.png"], crash(), refusal("SendMessage"))


@redrive.scenario("one entry of a batch fails")
def entry_fails(run: Run) -> None:
    run.fault("failed-entry", "SendMessage", actor="your code", containing="heart")
    move(run, ["swan.png", "fern.raw", "heart.png", "tulip.png"])


@redrive.scenario("any number of dead letters", count=ranges.counts())
def any_number(run: Run, count: int) -> None:
    move(run, [f"photo-{n}.{'raw' if n % 9 else 'png'}" for n in reversed(range(count))])
