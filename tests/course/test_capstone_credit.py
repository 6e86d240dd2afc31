"""Verification proves that wrong answers fail. This shows what they earn."""

from pathlib import Path

import pytest

from labengine.judge.judge import judge
from labkit.study.catalogue import Assignment

FOLDER = Path(__file__).parents[2] / "solutions" / "23-capstone"


@pytest.mark.parametrize(
    ("answer", "score"), [("wrong_idle_server", 0), ("wrong_message_id_as_key", 0.8)]
)
def test_a_pipeline_earns_only_the_properties_that_it_has(answer, score):
    source = (FOLDER / "answers" / "order-pipeline" / f"{answer}.py").read_text()
    assert judge(Assignment(FOLDER).exercises["order-pipeline"], source, seed=0).score == score
