"""Judge every mutant. One that passes must be listed beside the exercise as still right."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from labengine.judge.verdict import Verdict
from labkit.errors import LabkitError
from labtools.verify.mutants import mutants

FILE = "still_right.toml"


@dataclass
class Tally:
    mutants: int = 0
    still_right: int = 0
    problems: list[str] = field(default_factory=list)


def listed(path: Path) -> set[str]:
    """Each `[[survivor]]` has a `why`, and the `changes` that it explains in any right answer."""
    if not path.exists():
        return set()
    try:
        groups = tomllib.loads(path.read_text("utf-8-sig"))["survivor"]
        return {change for group in groups if group["why"].strip() for change in group["changes"]}
    except (tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError) as error:
        form = "[[survivor]] tables, each with `why` and `changes`"
        raise LabkitError(f"{path} must hold {form}: {error!r}") from None


def attack(trial: Callable[[str], Verdict], right: Mapping[str, str], listing: Path) -> Tally:
    tally, excused, used = Tally(), listed(listing), set()
    for title, source in right.items():
        for mutant in mutants(source):
            tally.mutants += 1
            outcome = (verdict := trial(mutant.source)).decisive
            if outcome.anomaly in ("Lab failure", "Scenario failed"):
                tally.problems.append(f"{title} with {mutant.change!r}: {outcome.story}")
            elif verdict.passed and mutant.change in excused:
                tally.still_right += 1
                used.add(mutant.change)
            elif verdict.passed:
                tally.problems.append(
                    f"{title} still passes with {mutant.change!r}. Mend the check, or say in "
                    f"{FILE} why that is right"
                )
    tally.problems += [
        f"{FILE} lists {c!r}, which no longer passes" for c in sorted(excused - used)
    ]
    return tally
