import textwrap

import pytest

from labengine.judge.judge import judge
from labkit.kernel import Exercise


@pytest.fixture
def check():
    """Judge the function `f` against one scenario, and return the outcome."""

    def run(source, scenario, clock="lab", **ranges):
        exercise = Exercise("test", "f", ["hint"], clock=clock)
        exercise.scenario("only", **ranges)(scenario)
        return judge(exercise, textwrap.dedent(source), seed=0).decisive

    return run
