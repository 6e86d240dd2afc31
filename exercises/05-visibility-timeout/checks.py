"""Scenarios for chapter 5."""

from labkit.cafe.queues import attribute, delete, make_queue, receive
from labkit.kernel import Anomaly, Exercise, Limits, Run, Work, ranges, rules, troubles

visibility_timeout = Exercise(
    "visibility-timeout",
    function="fix_timeout",
    lesson="05-visibility-timeout#Too short: the job is done twice",
    hints=[
        "Two rules pull in opposite directions. Write each as a bound on the timeout, in terms of "
        "`longest_job_seconds`, and pick a number that satisfies both.",
        "A message must stay hidden through the longest job and the 5 s that its delete can take. "
        "It must not stay hidden for more than three times the longest job.",
        "Twice the longest job is between the bounds. Set it with `sqs.set_queue_attributes`, "
        'whose values are strings: `Attributes={"VisibilityTimeout": str(seconds)}`.',
    ],
)


LONGEST_JOB = ranges.integers(60, 7200, usual=(240, 420)).plus(
    1199, "A job can end just short of a round number, with its delete still to come."
)


def take_a_video(run: Run, longest: int, name: str) -> tuple[Work, dict]:
    """Have the answer fix a queue, and worker A receive a video from it."""
    sqs = run.client("sqs", "worker A")
    url = make_queue(sqs, name, VisibilityTimeout=3600 if longest == 61 else 30)
    run.answer.call(sqs, url, longest)
    timeout = attribute(sqs, url, "VisibilityTimeout")
    facts = f"The longest job takes {longest} s, and the timeout is {timeout} s."
    advice = {"Processed twice": f"{facts} A delete can take 5 s more.", "Slow recovery": facts}
    convert = Work(run, "convert", on=url, seconds=longest, advice=advice)
    convert.send([f"video {run.random.randint(2, 99)}"])
    if not run.wait_for_message(url, 900):
        raise Anomaly("Too slow", "A video sent to the fixed queue never became available.")
    return convert, receive(sqs, url)[0]


@visibility_timeout.scenario("the slowest video, and then a crash", longest=LONGEST_JOB)
def slow_job_and_crash(run: Run, longest: int) -> None:
    convert, message = take_a_video(run, longest, "videos")
    convert.rival("worker B")
    convert.perform("worker A", message["Body"])
    run.sleep(4.99)
    delete(run.client("sqs", "worker A"), convert.on, message)
    run.sleep(longest)
    convert.expect(rules.none_twice)

    convert, message = take_a_video(run, longest, "more-videos")
    convert.perform("worker A", message["Body"], dies=True)
    convert.expect(rules.back_within(3 * longest))


heartbeat = Exercise(
    "heartbeat",
    function="work_on",
    lesson="05-visibility-timeout#When no number is right",
    limits=Limits(calls=5000),
    hints=[
        "`transcode` blocks, so something else must talk to SQS meanwhile: a second thread. One "
        "long extension won't do, because it also delays the retry if this worker dies.",
        "Every 20 s or so, set the message's visibility timeout back to 60 s. Stop when "
        "`transcode` returns, and also when it raises. Delete only if it returned.",
        "Make `done = threading.Event()`. In a thread, loop `while not done.wait(20):` around "
        "`sqs.change_message_visibility(...)`. Call `transcode` inside `try`, with `done.set()` "
        "under `finally`, and put the delete after that block.",
    ],
)


SAFE = [rules.deleted_only_after, rules.none_twice, rules.stays_hidden, rules.back_within(120)]
NO_CALL = "Heartbeats need a thread of their own: `Thread(target=beat)`, with no `()` after `beat`."


def give_a_video(
    run: Run, worker, seconds: float, video: str = "", error=None, anywhere=()
) -> None:
    """The worker has just received a video. Worker B takes whatever becomes visible."""
    sqs, video = run.client("sqs", "worker A"), video or f"video {run.random.randint(2, 99)}"
    url = make_queue(sqs, f"videos-{len(run.flows) + 1}", VisibilityTimeout=60)
    transcode = Work(run, "transcode", on=url, seconds=seconds, advice={"Left behind": NO_CALL})
    transcode.send([video])
    if error:
        transcode.fail_on(video, error)
    [message] = receive(sqs, url)
    transcode.rival("worker B")
    with run.anywhere(*anywhere):
        job = worker.start(sqs, url, message, transcode)
        if not job.wait(seconds + 600) and not run.calls("transcode"):
            transcode.expect(rules.all_done)
        job.result(within=1, may_raise=bool(error))
    if worker.killed:
        return transcode.expect(rules.deleted_only_after, rules.back_within(120))
    if not any(call.actor == worker.name for call in run.calls("transcode")):
        raise Anomaly("Left behind", f"Worker A did not call `transcode`. {NO_CALL}", video)
    if not run.events("visible", "released", on=url):
        calls = len(run.calls("transcode"))
        run.wait_until(lambda: len(run.calls("transcode")) > calls, 180)
        transcode.expect(rules.all_deleted)
    run.sleep(seconds)
    transcode.expect(SAFE, rules.hidden_at_most(120), rules.tries_at_most(1))


@heartbeat.scenario("a video of several minutes")
def several_minutes(run: Run) -> None:
    give_a_video(run, run.worker("worker A"), run.random.randint(270, 400))


@heartbeat.scenario("the worker dies, at any moment")
def worker_dies(run: Run) -> None:
    give_a_video(run, run.worker("worker A"), 65, anywhere=[troubles.crash()])


@heartbeat.scenario("corrupt videos, one after another")
def corrupt_videos(run: Run) -> None:
    worker = run.worker("worker A")
    # Just after a heartbeat is the worst moment to fail, whatever the gap between them.
    for seconds, end in zip((120.5, 100.5, 90.5, 0.5), ranges.errors().ends, strict=True):
        give_a_video(run, worker, seconds, error=end.value)


@heartbeat.scenario("a video of a few seconds, and then one of half an hour")
def short_and_long(run: Run) -> None:
    worker = run.worker("worker A")
    give_a_video(run, worker, 1, ' "Café 🥐".MP4\n' + "x" * 100)
    give_a_video(run, worker, 1800)
