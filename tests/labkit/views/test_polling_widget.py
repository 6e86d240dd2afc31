import random

import pytest

from labkit.cafe.arrivals import opening_hours
from labkit.cafe.queues import delete, make_queue, receive
from labkit.views.polling import PollingPanel, long_polls, monthly_dollars, short_polls


def count_polls(lab, sqs, arrivals, wait, pause=0):
    url, polls, times = make_queue(sqs, "orders"), 0, []
    for _ in opening_hours(lab, url, arrivals):
        polls += 1
        for message in (messages := receive(sqs, url, wait)):
            times.append(lab.now())
            delete(sqs, url, message)
        if not messages:
            lab.skip(pause)
    return polls, times


def test_the_long_polling_formula_predicts_an_hour_in_the_lab(lab, sqs):
    arrivals = random.Random(1).sample(range(3590), 100)
    polls, times = count_polls(lab, sqs, arrivals, wait=20)
    assert times == pytest.approx(sorted(arrivals))
    assert polls == pytest.approx(long_polls(100, 20), rel=0.04)


def test_the_short_polling_formula_predicts_an_hour_in_the_lab(lab, sqs):
    polls, _ = count_polls(lab, sqs, range(7, 3500, 350), wait=0, pause=60)
    assert polls == short_polls(10, 60)


def test_180_long_polls_an_hour_is_the_figure_for_an_idle_queue():
    assert long_polls(0, 20) == 180
    assert round(long_polls(100, 20)) == 235
    assert round(monthly_dollars(3600), 2) == 1.04


@pytest.mark.parametrize(
    ("slider", "value", "expected"),
    [
        ("pause", 0.1, "Short, 0.1 s pause: 36,300 requests, $10.45 a month"),
        ("wait", 1, "Long, 1 s wait: 3,850 requests, $1.11 a month"),
        ("orders", 30_000, "Long, 20 s wait: 90,000 requests, $25.92 a month"),
    ],
)
def test_each_polling_slider_redraws_the_picture_and_the_figures(slider, value, expected):
    panel = PollingPanel()
    before = panel.picture.value
    getattr(panel, slider).value = value
    assert expected in panel.summary.value
    assert panel.picture.value != before
