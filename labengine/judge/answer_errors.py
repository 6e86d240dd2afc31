"""Short, true words for an answer that did not get as far as being right or wrong."""

import ast
import difflib
import warnings

from labengine.judge.protocol import Raised
from labengine.judge.verdict import Anomaly, CouldNotJudge, Finding, NotAttempted

FILENAME = "<answer>"
LONGEST_SOURCE = 200_000


def quote(source: str, line: int) -> str:
    """The learner's own line, as a paragraph to end a story with."""
    lines = source.split("\n")
    return f"\n\n    line {line}: {lines[line - 1].strip()[:200]}" if 0 < line <= len(lines) else ""


def check_syntax(source: str) -> None:
    """Raise if the source is not Python. Nothing is run."""
    if len(source) > LONGEST_SOURCE:
        raise Anomaly("Too long", f"An answer may have at most {LONGEST_SOURCE:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, FILENAME, "exec")
    except SyntaxError as error:
        story = f"Python cannot read your answer: {error.msg}."
        if (error.text or "").lstrip().startswith(("%", "!")):
            story = (
                "An answer is plain Python, so move lines that start with % or ! to another cell."
            )
        raise Anomaly("Syntax error", story + quote(source, error.lineno or 0)) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Anomaly("Syntax error", f"Python cannot read your answer: {error}.") from None


def is_fatal(raised: Raised) -> bool:
    """Whether it ends the scenario even where the answer is allowed to raise."""
    fatal = ("NotImplementedError", "NameError", "MemoryError", "InputCalled", "SystemExit")
    return raised.stage != "call" or raised.line == 0 or raised.type in fatal


def explain(raised: Raised, function: str, source: str) -> Finding:
    where = quote(source, raised.line)
    match raised:
        case Raised(stage="lookup"):
            return _missing(function, source)
        case Raised(stage="arguments"):
            story = f"The scenario could not prepare its arguments: {raised.type}: {raised.text}"
            return CouldNotJudge("Scenario failed", story)
        case Raised(stage="result"):
            return Anomaly(
                "Wrong result", f"`{function}` returned something that is not plain data."
            )
        case Raised(type="NotImplementedError", own=True):
            return NotAttempted("Not attempted", "Replace this line with your own code." + where)
        case Raised(type="NameError"):
            return Anomaly(
                "Undefined name",
                f"`{raised.name}` is not defined in the answer. The cell is run alone, so it must "
                f"hold all its imports and helpers, and can't use names from other cells.{where}",
            )
        case Raised(type="SystemExit"):
            story = "Your answer called `sys.exit`, which ends the whole program. Return instead."
            return Anomaly("Exited", story + where)
        case Raised(type="InputCalled"):
            story = "Your answer called `input()`, but nobody is there to type during a check."
            return Anomaly("Asked for input", story + where)
        case Raised(type="MemoryError"):
            return Anomaly("Out of memory", "Your answer went past the memory limit." + where)
        case Raised(type="ClientError") if "(NotInTheLab)" in raised.text:
            return CouldNotJudge("Not in the lab", raised.text.partition("operation: ")[2] + where)
        case Raised(type="ClientError") if "exception while calling" in raised.text:
            return CouldNotJudge("Lab failure", f"The lab broke down: {raised.text}{where}")
        case Raised(type="TypeError", line=0):
            story = f"The check calls `{function}` as the task describes, and got: {raised.text}."
            return Anomaly("Wrong parameters", story)
    text = f"{raised.type}: {raised.text}" if raised.text else raised.type
    return Anomaly(f"Raised {raised.type}", f"Your answer stopped with `{text}`.{where}")


def _missing(function: str, source: str) -> Finding:
    body = ast.parse(source).body
    if not body:
        return NotAttempted("Not attempted", f"The answer is empty. Write `{function}` in it.")
    defined = [node.name for node in body if isinstance(node, ast.FunctionDef)]
    story = f"The check calls `{function}`, and your answer has no function of that name."
    for near in difflib.get_close_matches(function, defined, n=1, cutoff=0.3):
        story += f" It defines `{near}`."
    return Anomaly("Function not found", story)
