"""A definition that leads nowhere, or to a missing state, is refused at once, as on AWS."""

import json
from collections.abc import Iterator
from typing import Any

from localstack.aws.api.stepfunctions import InvalidDefinition
from localstack.services.stepfunctions.provider import StepFunctionsProvider

NEED_NO_NEXT = ("Choice", "Succeed", "Fail")
validate_syntax = StepFunctionsProvider._validate_definition


def missing_targets(machine: dict[str, Any], path: str = "") -> Iterator[str]:
    """Each branch is a machine of its own, and can lead only to its own states."""
    targets = {f"{path}/StartAt": machine.get("StartAt")}
    for name, state in machine["States"].items():
        here = f"{path}/States/{name}"
        if state.get("Type") not in NEED_NO_NEXT and not (state.get("End") or "Next" in state):
            yield f"SCHEMA_VALIDATION_FAILED: A state needs 'Next', or 'End': true, at {here}"
        targets |= {f"{here}/{key}": state.get(key) for key in ("Next", "Default")}
        for key in ("Catch", "Choices"):
            for n, entry in enumerate(state.get(key, [])):
                targets[f"{here}/{key}[{n}]/Next"] = entry.get("Next")
        for n, branch in enumerate(state.get("Branches", [])):
            yield from missing_targets(branch, f"{here}/Branches[{n}]")
        for key in state.keys() & {"ItemProcessor", "Iterator"}:
            yield from missing_targets(state[key], f"{here}/{key}")
    for place, target in targets.items():
        if target is not None and target not in machine["States"]:
            yield f"MISSING_TRANSITION_TARGET: Missing 'Next' target: {target} at {place}"


def validate(definition: str, static_analysers: list[Any]) -> None:
    validate_syntax(definition, static_analysers)
    if missing := ", ".join(missing_targets(json.loads(definition))):
        raise InvalidDefinition(f"Invalid State Machine Definition: '{missing}'")


StepFunctionsProvider._validate_definition = staticmethod(validate)
