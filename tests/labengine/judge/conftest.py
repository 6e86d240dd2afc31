import textwrap

import pytest

from labengine.judge.judge import judge
from labkit.kernel import Exercise, Limits


@pytest.fixture
def play():
    """Judge the function `f` in some source against one scenario, and return the outcome."""

    def run(source, scenario=lambda run: run.answer.call(), clock="lab", **limits):
        exercise = Exercise("test", "f", ["hint"], clock=clock, limits=Limits(**limits))
        exercise.scenario("only")(scenario)
        return judge(exercise, textwrap.dedent(source).lstrip("\n"), seed=0).decisive

    return run
