import pytest

from labkit.cafe import prices
from labkit.views.costs import CostPanel


def test_a_million_small_messages_cost_what_the_chapter_works_out():
    assert prices.fan_out(1e6, 1, services=2, batch=1) == pytest.approx(0.50 + 6 * 0.40)
    assert prices.webhooks(1e6, 1, services=2, batch=1) == pytest.approx(0.50 + 2 * 0.60)


@pytest.mark.parametrize(("kilobytes", "batch", "each"), [(1, 10, 0.1), (65, 1, 2), (256, 10, 4)])
def test_a_request_is_counted_for_every_64_kilobytes(kilobytes, batch, each):
    assert prices.requests(kilobytes, batch) == each


def test_a_slider_changes_the_bill_and_the_picture():
    panel = CostPanel()
    before = panel.picture.value
    panel.rate.value = 100
    assert "SNS into SQS queues: $751.68 a month" in panel.summary.value
    assert panel.picture.value != before
