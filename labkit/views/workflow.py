"""The history of a Step Functions execution, in a line for each step."""

from dataclasses import dataclass
from typing import Any

from labengine.timeline import clock_time

ENDINGS = ("ExecutionSucceeded", "ExecutionFailed", "ExecutionTimedOut", "ExecutionAborted")


@dataclass(frozen=True)
class Step:
    time: float
    """Seconds since the execution started."""
    state: str
    outcome: str


class History(list[Step]):
    def __repr__(self) -> str:
        width = max((len(step.state) for step in self), default=0)
        return "\n".join(f"{clock_time(s.time):>7}  {s.state:{width}}  {s.outcome}" for s in self)


def history(flows: Any, execution_arn: str) -> History:
    """Each try of a task, each wait and the ending. For a machine with no parallel states."""
    pages = flows.get_paginator("get_execution_history").paginate(executionArn=execution_arn)
    events = [event for page in pages for event in page["events"]]
    steps, state = History(), ""
    for event in events:
        kind = event["type"]
        detail: Any = next((v for key, v in event.items() if key.endswith("EventDetails")), {})
        time = (event["timestamp"] - events[0]["timestamp"]).total_seconds()
        error = f": {detail['error']}" if detail.get("error") else ""
        if kind.endswith("StateEntered"):
            state = detail["name"]
        elif kind in ENDINGS:
            steps.append(Step(time, "(the end)", kind.removeprefix("Execution").lower() + error))
        elif kind.endswith(("Failed", "TimedOut")):
            steps.append(Step(time, state, f"failed{error}"))
        elif kind.endswith("Succeeded") or kind == "WaitStateExited":
            steps.append(Step(time, state, "done"))
    return steps
