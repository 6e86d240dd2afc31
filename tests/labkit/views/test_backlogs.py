"""The progress bar of a long run."""

from IPython.utils.capture import capture_output
from ipywidgets import IntProgress, Label, Widget

from labkit.views.backlogs import with_progress


def test_the_progress_bar_counts_a_batch_only_when_it_is_finished(monkeypatch):
    made = []
    monkeypatch.setattr(Widget, "_widget_construction_callback", made.append)
    with capture_output():
        batches = with_progress(["ab", "", "cde"], "orders")
        assert next(batches) == "ab"
    [bar], [count] = ([w for w in made if type(w) is kind] for kind in (IntProgress, Label))
    assert count.value == "0 of 5 orders"
    assert [(batch, bar.value) for batch in batches] == [("", 2), ("cde", 2)]
    assert (bar.value, bar.max, count.value) == (5, 5, "5 of 5 orders")
