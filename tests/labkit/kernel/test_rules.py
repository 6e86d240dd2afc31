"""Each rule passes the answer that just keeps it, and names the one that just breaks it."""

import pytest

from labkit.cafe.queues import make_queue, receive
from labkit.kernel import Arrivals, Work, rules

SCRIPTED = """
import time
def f(sqs, url, messages, handle):
    a, b = messages
    def do(m):
        try:
            handle(m["Body"])
        except OSError:
            pass
    def delete(m):
        sqs.delete_message(QueueUrl=url, ReceiptHandle=m["ReceiptHandle"])
    def hide(m, seconds):
        this = dict(QueueUrl=url, ReceiptHandle=m["ReceiptHandle"])
        sqs.change_message_visibility(**this, VisibilityTimeout=seconds)
    {}
"""


@pytest.mark.parametrize(
    ("rule", "fails", "script", "anomaly"),
    [
        (rules.consumed_once, "", "do(a); do(b); delete(b); delete(a)", ""),
        (rules.consumed_once, "a", "do(a); do(b); delete(b)", ""),
        (rules.consumed_once, "", "do(a); do(b); delete(a)", "Never deleted"),
        (rules.consumed_once, "", "do(a); delete(a)", "Left behind"),
        (rules.consumed_once, "", "do(a); delete(a); delete(b)", "Message lost"),
        (rules.consumed_once, "a", "do(a); delete(a)", "Message lost"),
        (rules.consumed_once, "", "delete(a); do(a)", "Deleted too early"),
        (rules.consumed_once, "", "while True: do(a)", "Processed twice"),
        (rules.consumed_once, "", "handle(a)", "Wrong argument"),
        (rules.in_order(), "", "do(a); do(b)", ""),
        (rules.in_order(), "", "do(b); do(a)", "Out of order"),
        (rules.in_order(), "a", "do(a); do(b)", "Out of order"),
        (rules.in_order(str), "a", "do(b); do(a)", ""),
        (rules.stays_hidden, "", "time.sleep(29.9); do(a); delete(a)", ""),
        (rules.stays_hidden, "", "do(a); time.sleep(30.1)", "Processed twice"),
        (rules.within(2), "", "time.sleep(2); do(a); do(b)", ""),
        (rules.within(2), "", "do(a); time.sleep(2.01); do(b)", "Too slow"),
        (rules.within(2), "", "do(a); time.sleep(2.01)", "Too slow"),
        (rules.back_within(60), "a", "do(a); hide(a, 60)", ""),
        (rules.back_within(60), "a", "do(a); hide(a, 61)", "Slow recovery"),
        (rules.hidden_at_most(60), "", "hide(a, 60)", ""),
        (rules.hidden_at_most(60), "", "hide(a, 61)", "Slow recovery"),
        (rules.tries_at_most(2), "a", "do(a); do(a)", ""),
        (rules.tries_at_most(2), "a", "do(a); do(a); do(a)", "Tried too often"),
        (rules.rate_at_most(1), "", "do(a); time.sleep(1); do(b)", ""),
        (rules.rate_at_most(1), "", "do(a); time.sleep(0.99); do(b)", "Too fast"),
    ],
)
def test_rules_of_work(check, rule, fails, script, anomaly):
    def scenario(run):
        url = make_queue(sqs := run.client("sqs"), "orders")
        handle = Work(run, "handle", rule, on=url)
        handle.send("ab")
        handle.fail_on(fails, OSError())
        run.answer.call(sqs, url, receive(sqs, url, most=2), handle)

    outcome = check(SCRIPTED.format(script), scenario)
    assert outcome.anomaly == anomaly, outcome.story


@pytest.mark.parametrize("on_sqs", [True, False])
@pytest.mark.parametrize(
    ("sent", "anomaly", "said"),
    [
        ("aab", "", ""),
        ("ab", "Never delivered", "`a` reached `orders` only 1 of 2 times."),
        ("aabb", "Sent twice", "`b` reached `orders` 2 times, and was due there once."),
        ("aaB", "Unexpected message", "got `B`, which does not belong there. It did not get `b`"),
        ("aba", "Out of order", "`orders` got `b` ahead of `a`"),
    ],
)
def test_rules_of_arrivals(check, on_sqs, sent, anomaly, said):
    def scenario(run):
        if on_sqs:
            url = make_queue(sqs := run.client("sqs"), "orders")
            for body in sent:
                sqs.send_message(QueueUrl=url, MessageBody=body)
        arrivals = Arrivals(run, url, "aab") if on_sqs else Arrivals(run, "orders", "aab", sent)
        arrivals.expect(rules.exactly_once, rules.in_order())

    outcome = check("", scenario, clock="lab" if on_sqs else "real")
    assert outcome.anomaly == anomaly and said in outcome.story


@pytest.mark.parametrize(
    ("value", "is_right"), [("[1]", True), ("[True]", False), ("['1']", False)]
)
def test_a_result_must_have_the_right_types(check, value, is_right):
    outcome = check(
        f"def f(): return {value}", lambda run: rules.returns(run.answer.call(), [1], "Here")
    )
    assert outcome.anomaly == ("" if is_right else "Wrong result")


def test_every_callback_is_in_the_history(check):
    def note(text, loud=False):
        if loud:
            raise OSError

    def scenario(run):
        run.answer.call(note, may_raise=True)
        seen = [(c.actor, c.args, c.kwargs, c.outcome) for c in run.calls("note")]
        assert seen == [
            ("your code", ["a"], {}, "finished"),
            ("your code", ["b"], {"loud": True}, "failed"),
        ]

    assert check("def f(note): note('a'); note('b', loud=True)", scenario).anomaly == ""
