"""Scenarios for chapter 11."""

import json
from itertools import product

from labkit.cafe.queues import attribute, fill, make_queue, receive
from labkit.kernel import Anomaly, Exercise, Run, Work, ranges, show

backlog_alarm = Exercise(
    "backlog-alarm",
    function="create_alarm",
    lesson="11-monitoring-and-scaling#An alarm",
    hints=[
        "Start from the chapter's `alarm_above`. It lacks two things: actions, and the right "
        "number of periods. An alarm with the name of an existing one replaces it.",
        "With `Maximum`, one period of 300 s is not five periods of 60 s: a single bad minute "
        "spoils the whole period. The all-clear is an action of its own.",
        "Watch `ApproximateNumberOfMessagesVisible` with `Period=60`, `EvaluationPeriods=5` and "
        "`GreaterThanThreshold`. Pass `[topic_arn]` as both `AlarmActions` and `OKActions`.",
    ],
)

LIMITS = (
    ranges.ordinary(6, 9).plus(0, "One dead letter is too many.").plus(1001, "Queues get busy.")
)
NAMES = ranges.names().plus("orders.fifo", "The name of a FIFO queue ends in `.fifo`.")


class OnCall:
    """The answer has put an alarm on each of these queues, and ten quiet minutes have passed."""

    def __init__(self, run: Run, limit: int, *names: str) -> None:
        self.run, self.limit, self.sqs, sns = run, limit, run.client("sqs"), run.client("sns")
        topic = sns.create_topic(Name="on-call")["TopicArn"]
        allow = {"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage", "Resource": "*"}
        self.pager = make_queue(self.sqs, "pager", Policy={"Statement": [allow]})
        arn = attribute(self.sqs, self.pager, "QueueArn")
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn)
        self.urls = {}
        for name in names:
            kind = {"FifoQueue": True} if name.endswith(".fifo") else {}
            self.urls[name] = make_queue(self.sqs, name, VisibilityTimeout=43_200, **kind)
            run.answer.call(run.client("cloudwatch"), name, limit, topic)
        run.sleep(600 + run.random.randint(1, 59))

    def notices(self) -> list[str]:
        envelopes = (json.loads(held.body) for held in self.run.lab.peek(self.pager))
        return [json.loads(envelope["Message"])["NewStateValue"] for envelope in envelopes]

    def why_silent(self, name: str) -> str:
        for alarm in self.run.client("cloudwatch").describe_alarms()["MetricAlarms"]:
            if {"Name": "QueueName", "Value": name} in alarm.get("Dimensions", []):
                if alarm["StateValue"] == "ALARM":
                    return "Your alarm did go off. Do its `AlarmActions` name the topic?"
                metric = f"`{alarm.get('MetricName')}` in `{alarm.get('Namespace')}`"
                return f"Your alarm is on {metric}. Check both, the threshold and the periods."
        return "No alarm has that `QueueName` as a dimension. Two alarms can't share a name."

    def spell(self, name: str, count: int, seconds: int, then: int) -> None:
        """Orders wait for so many seconds. Workers take them all, and `then` seconds pass."""
        run, url, heard = self.run, self.urls[name], len(self.notices())
        is_due, start = count > self.limit and seconds >= 300, run.now
        story = f"The limit is {self.limit}, and {count} orders waited in `{name}` for {seconds} s."
        group = (lambda order: order) if name.endswith(".fifo") else None
        Work(run, "serve", on=url).send([f"order-{n + 1}" for n in range(count)], group=group)
        run.sleep(min(seconds, 420))
        in_time, why = "ALARM" in self.notices()[heard:], self.why_silent(name)
        run.sleep(start + seconds - run.now)
        while receive(self.sqs, url, most=10):
            pass
        run.sleep(then)
        pages = self.notices()[heard:].count("ALARM")
        if is_due and not (in_time or (pages and seconds + then <= 420)):
            story += f" Nobody was paged within seven minutes. {why}"
            raise Anomaly("Missed alarm", story, "order-1")
        if pages > is_due:
            story += " Separate spells do not add up." * (seconds < 300)
            story += f" That calls for {'one' if is_due else 'no'} page, and the topic got {pages}."
            raise Anomaly("Sent twice" if is_due else "False alarm", story, "order-1")
        if is_due and self.notices()[-1] != "OK":
            story += " Two minutes after workers took them, the topic had not been told `OK`."
            raise Anomaly("Missed alarm", story, "order-1")


@backlog_alarm.scenario("backlogs, short and long", limit=LIMITS)
def backlogs(run: Run, limit: int) -> None:
    on_call = OnCall(run, limit, "orders", "refunds")
    on_call.spell("orders", limit + 1, 240, then=60)
    on_call.spell("orders", limit + 60, 240, then=600)
    on_call.spell("orders", limit + 1, 1200, then=120)
    on_call.spell("refunds", limit + 1, 300, then=120)
    fill(on_call.sqs, make_queue(on_call.sqs, "photos"), ["photo"] * 30)
    on_call.spell("orders", limit, 900, then=120)


@backlog_alarm.scenario("queues with any names", names=ranges.several(NAMES, most=1))
def any_names(run: Run, names: list[str]) -> None:
    on_call = OnCall(run, 1, *names)
    for name in names:
        on_call.spell(name, 2, 300, then=120)


scale_workers = Exercise(
    "scale-workers",
    function="workers_needed",
    lesson="11-monitoring-and-scaling#Backlog per worker",
    hints=[
        "How many messages can one worker finish within the acceptable wait? That is your target "
        "backlog per worker.",
        "`get_queue_attributes` gives `ApproximateNumberOfMessages` and "
        "`ApproximateNumberOfMessagesNotVisible`, as strings. Part of a worker is a whole worker.",
        "Divide the backlog by the target, and round up with `math.ceil`. Take the `max` of that, "
        "`current - 1` and 1, and then the `min` of the result and 20.",
    ],
)

STATES = ("waiting", "in flight", "delayed")
EACH = ranges.ordinary(4, 5, 7).plus(1, "The wait can allow for just one message.")
EACH = EACH.plus(75, "With quick jobs the backlog is large, and a float may not be exact.")


def ask(run: Run, url: str, each: int, backlog: int, *cases: tuple[int, int]) -> None:
    """Grow the backlog. A worker finishes `each` in time. A case is `current` and the result."""
    sqs, times = run.client("sqs"), (run.random.randint(3, 40), 49)  # 49 * (1 / 49) is under 1
    held = sum(held.state != "delayed" for held in run.lab.peek(url))
    fill(sqs, url, [f"order {n + 1}" for n in range(held, backlog)])
    for (current, right), seconds in product(cases, times):
        run.sleep(60)
        given = run.answer.call(sqs, url, current, seconds, seconds * each)
        if run.answer.calls["ReceiveMessage"]:
            raise Anomaly("Unwanted change", "You received, which hides orders from the workers.")
        if type(given) is not int:
            raise Anomaly("Wrong result", f"Return an integer, not {show(given)}.")
        if given != right:
            states = [held.state for held in run.lab.peek(url)]
            counts = ", ".join(f"{states.count(state)} {state}" for state in STATES)
            story = f"The queue had {counts}. An order takes {seconds} s, the acceptable wait is "
            story += f"{seconds * each} s, and `current` was {current}. You asked for {given}. "
            if not 1 <= given <= 20:
                story += "The fleet must have from 1 to 20."
            elif given > right:
                story += f"The rules need only {right}."
            elif given * each < backlog:
                story += f"They would finish the last order in {-(-backlog // given) * seconds} s."
            else:
                story += "Remove one at a time: the lull may end before new workers could start."
            raise Anomaly("Wrong capacity", story, f"order {backlog}")


@scale_workers.scenario("a lull, and then a rush", each=EACH)
def rush(run: Run, each: int) -> None:
    url, few = make_queue(run.client("sqs"), "orders"), run.random.randint(3, 5)
    ask(run, url, each, 0, (0, 1), (1, 1), (2, 1), (20, 19))
    ask(run, url, each, 1, (1, 1), (9, 8))
    ask(run, url, each, few * each, (1, few), (few, few), (few + 1, few))
    ask(run, url, each, 7 * each, (0, 7))
    ask(run, url, each, 13 * each + 1, (few, 14))
    ask(run, url, each, 19 * each, (1, 19), (20, 19))
    ask(run, url, each, 22 * each, (14, 20), (20, 20))


@scale_workers.scenario("some orders are in flight, and some are delayed")
def busy_workers(run: Run) -> None:
    sqs, needed = run.client("sqs"), run.random.randint(7, 10)
    url = make_queue(sqs, "orders", VisibilityTimeout=3600)
    ask(run, url, 2, needed * 2)
    receive(sqs, url, most=needed)
    sqs.send_message(QueueUrl=url, MessageBody="later", DelaySeconds=900)
    ask(run, url, 2, needed * 2, (needed, needed), (1, needed))
