"""Scenarios for chapter 3."""

import json
from operator import itemgetter
from types import SimpleNamespace

from labkit.cafe.queues import make_queue
from labkit.kernel import Anomaly, Arrivals, Exercise, Limits, Remote, Run, Work, ranges, rules

accept_upload = Exercise(
    "accept-upload",
    function="accept_upload",
    lesson="03-background-jobs#Take it now, do it later",
    hints=[
        "A worker may act the instant that the message is sent. Ask what must already be true by "
        "then, and what a second customer's `video.mp4` would do to the first's.",
        "Validate, make an id with `str(uuid.uuid4())`, save the file under a path that contains "
        "the id, set the status, and send the message last.",
        "Put `sqs.send_message` inside `try`. On `ClientError`, from `botocore.exceptions`, set "
        'the status to "failed" and return `503, None`. Otherwise return `202, job`.',
    ],
)


class Desk:
    """What the web servers share. During the first upload, a worker looks before each step."""

    def __init__(self, run: Run) -> None:
        self.run, self.sqs, self.files, self.statuses = run, run.client("sqs"), {}, {}
        self.url, self.accepted = make_queue(self.sqs, "video-jobs"), {}

    def store(self, place: dict, key, value) -> None:
        if not isinstance(key, str):
            raise TypeError("a path or a job's id is a string")
        if not self.accepted:
            self.work()
        place[key] = value

    def upload(self, server, name: str, data: bytes, due: int = 202) -> None:
        files = SimpleNamespace(save=lambda path, data: self.store(self.files, path, data))
        jobs = SimpleNamespace(set=lambda job, status: self.store(self.statuses, job, status))
        reply = server.call(self.sqs, self.url, name, data, Remote(files), Remote(jobs))
        status, job = reply if isinstance(reply, list) and len(reply) == 2 else (None, None)
        what = f"`{name!r}`, of size {len(data):,}"
        if (status, due) == (202, 503):
            raise Anomaly("Error hidden", f"SQS refused the message for {what}, and you said 202.")
        if (status, due) == (503, 202):
            story = f"You said 503 to {what}. SQS takes a small message, with its text escaped."
            raise Anomaly("Request failed", story)
        job = job if isinstance(job, str) else "the job's id, a string"
        rules.returns(reply, [due, job if due == 202 else None], f"For {what}")
        if due == 202 and job in self.accepted:
            raise Anomaly("Id reused", f"Two uploads got the id `{job}`, and share one status.")
        self.accepted[job] = data

    def work(self) -> None:
        for held in self.run.lab.peek(self.url):
            try:
                job, path = itemgetter("job", "path")(json.loads(held.body))
                data, status = self.files.get(path), self.statuses.get(job)
            except (ValueError, KeyError, TypeError):
                story = f"A worker needs JSON with `job` and `path`, and got `{held.body[:99]}`."
                raise Anomaly("Unexpected message", story, held.id) from None
            story = f"A worker took job `{job}` at once, and "
            if data is None or status != "queued":
                story += f"its status was {status!r}." if data else "nothing was saved at its path."
                raise Anomaly("Wrong step", f"{story} Send the message last.", held.id)
            if data != self.accepted.get(job, data):
                name = "Id reused" if data in self.accepted.values() else "Unwanted change"
                raise Anomaly(name, f"`{path}` does not hold the video of job `{job}`.", held.id)

    def finish(self) -> None:
        self.work()
        sent = Arrivals(self.run, self.url, self.accepted, parse=lambda b: json.loads(b)["job"])
        sent.expect(rules.exactly_once)


@accept_upload.scenario("a large video, and then video.mp4 on two servers at once")
def same_name(run: Run) -> None:
    desk, other = Desk(run), run.worker("another server")
    desk.upload(run.worker("a first server"), "swan.mp4", run.random.randbytes(1_500_000))
    for turn in range(2):
        run.sleep(0.01)
        desk.upload(run.answer, "video.mp4", b"a heart")
        desk.upload(other, "video.mp4", b"a tulip" if turn else b"a heart")
    desk.finish()


@accept_upload.scenario("uploads that are not videos")
def not_videos(run: Run) -> None:
    desk = Desk(run)
    for name in ("menu.pdf", "empty.mp4", "a.mp4.exe", "amp4", "mp4", "a.MP4", "a.mp4\n", ""):
        desk.upload(run.answer, name, b"" if name == "empty.mp4" else b"film", 400)
        if desk.files or desk.statuses or run.lab.peek(desk.url):
            story = f"`{name!r}` was refused, but a file, a status or a message was left behind."
            raise Anomaly("Unwanted change", story)


@accept_upload.scenario("SQS refuses the message")
def refused(run: Run) -> None:
    for name, error in {"web-1": {}, "web-2": {"code": "AccessDenied", "status": 403}}.items():
        run.fault("error", "SendMessage", times=1000, actor=name, **error)
        (desk := Desk(run)).upload(run.worker(name), "tulip.mp4", b"film", 503)
        if (statuses := list(desk.statuses.values())) != ["failed"]:
            raise Anomaly("Not undone", f"No message was sent, yet the statuses are {statuses}.")


NAMES = ranges.text("../a.mp4", empty=True, refused=True)
BUSY_DAY = "Among hundreds of uploads, two short random ids will be the same."


@accept_upload.scenario("any videos", names=ranges.several(NAMES).plus(["a"] * 300, BUSY_DAY, True))
def any_videos(run: Run, names: list[str]) -> None:
    desk = Desk(run)
    for number, name in enumerate(names):
        desk.upload(run.answer, f"{name}.mp4", [b"\n", b"\x00", b" \xff Film\r\n"][number % 3])
        run.sleep(0.01)
    desk.finish()


level_the_burst = Exercise(
    "level-the-burst",
    function="send_welcomes",
    lesson="03-background-jobs#A burst",
    limits=Limits(calls=5000),
    hints=[
        "The queue holds the burst for you. Your loop only has to go at the provider's pace: "
        "receive, send, delete, wait.",
        "Spread the emails evenly. At `per_second` emails a second, how long is the gap between "
        "two? Stop when a receive finds nothing, not after a count that you took at the start.",
        'Loop `while messages := sqs.receive_message(QueueUrl=queue_url).get("Messages"):`. Send '
        "the email, delete the message, and then `time.sleep(1 / per_second)`.",
    ],
)
RATES = ranges.ordinary(4, 5).plus(1, "A free plan is slow.").plus(100, "A paid one is fast.")
RATES = RATES.plus(69, "A pause that is rounded can come out too short.")


def burst(run: Run, rate: int, bodies: list[str], *late: str) -> None:
    url = make_queue(sqs := run.client("sqs"), "welcome-emails")

    def join_during_the_last(body: str) -> None:
        if len(run.calls("send_email")) == len(bodies):
            send_email.send(late)

    owed = [rules.rate_at_most(rate), rules.consumed_once]
    send_email = Work(run, "send_email", owed, on=url, then=join_during_the_last if late else None)
    run.sleep(began := 0.9)  # the provider's seconds need not start when the clock's do
    send_email.send(bodies)
    run.answer.call(sqs, url, send_email, rate)
    send_email.expect(owed)
    calls = run.calls("send_email")
    if calls and (took := calls[-1].began.time - began) > 2 * len(calls) / rate + 0.001:
        story = f"At {rate} a second, {len(calls)} emails need {len(calls) / rate:.2f} s. "
        raise Anomaly("Too slow", story + f"The last went after {took:.2f} s, over twice that.")


@level_the_burst.scenario("a burst of sign-ups, and more on the way", rate=RATES)
def a_burst(run: Run, rate: int) -> None:
    burst(run, rate, [f"customer {n}" for n in range(max(rate + 2, 23))], "a late customer")


@level_the_burst.scenario("any text, and one twice", bodies=ranges.several(ranges.text("customer")))
def any_text(run: Run, bodies: list[str]) -> None:
    burst(run, 4, bodies + bodies[:1])


@level_the_burst.scenario("any number of sign-ups", count=ranges.counts())
def any_number(run: Run, count: int) -> None:
    burst(run, 2 if count < 50 else 50, [f"customer {n}" for n in range(count)])
