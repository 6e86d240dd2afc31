"""The one path by which every answer is judged: in a notebook, a terminal, CI or a classroom."""

import os
import secrets
import traceback
from contextlib import ExitStack

from botocore.exceptions import ClientError

from labengine.errors import LabkitError
from labengine.judge import answer_errors
from labengine.judge.exercise import Exercise, Scenario
from labengine.judge.fork_server import FORK_SERVER
from labengine.judge.run import Run
from labengine.judge.source import plain_source
from labengine.judge.verdict import Anomaly, CouldNotJudge, Finding, Outcome, Status, Verdict
from labengine.timeline import draw


def choose_seed() -> int:
    """A new one each time, so constants don't pass, unless LABKIT_SEED fixes it."""
    return int(os.environ.get("LABKIT_SEED") or secrets.randbelow(1_000_000))


def judge(exercise: Exercise, source: str | bytes, seed: int) -> Verdict:
    source = plain_source(source)
    try:
        answer_errors.check_syntax(source)
    except Finding as finding:
        return Verdict(
            exercise.name, seed, [Outcome("", finding.status, finding.name, finding.story)]
        )
    FORK_SERVER.start()
    outcomes = []
    for scenario in exercise.scenarios:
        outcomes.append(_play(exercise, scenario, source, f"{seed}/{scenario.title}"))
        status = outcomes[-1].status
        if not (status is Status.PASSED or (status is Status.FAILED and exercise.partial)):
            break
    return Verdict(exercise.name, seed, outcomes, exercise.partial)


def _play(exercise: Exercise, scenario: Scenario, source: str, seed: str) -> Outcome:
    try:
        with ExitStack() as cleanup:
            run = Run(exercise.setting, source, seed, cleanup)
            finding = _finding(run, scenario)
            # If the lab has died, this raises, so the answer is not blamed.
            events = run.events()
            # On the real clock no two runs look the same, and a pass needs no evidence.
            drawn = any(e.message for e in events) and (finding or exercise.clock == "lab")
            about = finding.about if finding else ()
            return Outcome(
                scenario.title,
                finding.status if finding else Status.PASSED,
                finding.name if finding else "",
                finding.story if finding else "",
                draw(events, run.now, about, precise=exercise.clock == "real") if drawn else None,
                run.printed,
                scenario.weight,
                run.struck(),
            )
    except LabkitError as error:
        return Outcome(scenario.title, Status.COULD_NOT_JUDGE, "Lab failure", str(error))


def _finding(run: Run, scenario: Scenario) -> Finding | None:
    try:
        run.play(scenario.play)
    except Finding as finding:
        return finding
    except LabkitError:
        raise
    except Exception as error:
        if isinstance(error, ClientError) and type(error).__name__ == "QueueDoesNotExist":
            return Anomaly("Queue missing", "A queue that the task needs did not exist afterwards.")
        place = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in place if frame.filename.endswith("checks.py")]
        where = f" at line {lines[-1]} of checks.py" if lines else ""
        return CouldNotJudge("Scenario failed", f"The check itself raised {error!r}{where}.")
    return None
