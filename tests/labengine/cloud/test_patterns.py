"""Every operator against every type of value, in SNS's two scopes and in EventBridge.

The tables follow AWS's guides. Where those are silent, they follow AWS's matcher, event-ruler 2.1.
"""

import json

import pytest
from botocore.exceptions import ClientError

from labkit.cafe.queues import make_queue
from labkit.cafe.topics import admit_topic, subscribed_queue
from labkit.lab import Account

VALUES = {
    **{text: text for text in ("ball", "football", "BALL", "10.0.0.7")},
    **{"'100'": "100", "'true'": "true", "''": ""},
    **{"100": 100, "100.0": 100.0, "5": 5, "1": 1, "0": 0, "true": True, "null": None},
    **{"words": ["ball", "tea"], "numbers": [100, 500], "[]": [], "object": {"a": 1}},
    "missing": ...,
}
ABSENT = "[] object missing"
TEXTS = "ball football BALL 10.0.0.7 '100' 'true' '' words"


def all_but(names):
    return " ".join(name for name in VALUES if name not in f"{names} {ABSENT}".split())


MATCHED = [
    ("ball", "ball words"),
    ("", "''"),
    ("100", "'100'"),
    (100, "100 100.0 numbers"),
    (1, "1"),
    (True, "true"),
    (False, ""),
    (None, "null"),
    ({"prefix": "ba"}, "ball words"),
    ({"prefix": "1"}, "'100' 10.0.0.7"),
    ({"prefix": ""}, TEXTS),
    ({"suffix": "ball"}, "ball football words"),
    ({"suffix": "0"}, "'100'"),
    ({"equals-ignore-case": "Ball"}, "ball BALL words"),
    ({"equals-ignore-case": "TRUE"}, "'true'"),
    ({"wildcard": "*ball"}, "ball football words"),
    ({"wildcard": "*"}, TEXTS),
    ({"wildcard": "1*0*0"}, "'100'"),
    ({"cidr": "10.0.0.0/24"}, "10.0.0.7"),
    ({"cidr": "10.0.1.7/24"}, ""),
    ({"numeric": ["=", 100]}, "100 100.0 numbers"),
    ({"numeric": [">", 0, "<=", 5]}, "5 1"),
    ({"numeric": [">=", 0, "<", 5]}, "1 0"),
    ({"exists": True}, all_but("")),
    ({"exists": False}, ABSENT),
    ({"anything-but": "ball"}, all_but("ball")),
    ({"anything-but": ""}, all_but("''")),
    ({"anything-but": "100"}, all_but("'100'")),
    ({"anything-but": 0}, all_but("0")),
    ({"anything-but": 1}, all_but("1")),
    ({"anything-but": [100, 500]}, all_but("100 100.0 numbers")),
    ({"anything-but": ["ball", "tea"]}, all_but("ball words")),
    ({"anything-but": {"prefix": "1"}}, all_but("'100' 10.0.0.7")),
    ({"anything-but": {"prefix": ["ba", "foo"]}}, all_but("ball football")),
    ({"anything-but": {"suffix": "ball"}}, all_but("ball football")),
    ({"anything-but": {"wildcard": "*ball"}}, all_but("ball football")),
    ({"anything-but": {"wildcard": "*"}}, all_but(TEXTS)),
]
MATCHED_BY_EVENTBRIDGE_ONLY = [
    ({"prefix": {"equals-ignore-case": "Ba"}}, "ball BALL words"),
    ({"suffix": {"equals-ignore-case": "Ll"}}, "ball football BALL words"),
    ({"anything-but": {"equals-ignore-case": "ball"}}, all_but("ball BALL")),
]
FAULTY_ENTRIES = [
    *({}, ["a"], {"near": 1}, {"prefix": "a", "suffix": "b"}, {"exists": "yes"}),
    *({"prefix": 1}, {"suffix": ["a"]}, {"prefix": {}}, {"equals-ignore-case": None}),
    *({"wildcard": text} for text in (1, "a**", "a\\b", "a\\", "*a*b*c*d*e*")),
    *({"cidr": text} for text in (1, "10.0.0.0", "10.0.0.0/x", "ten/8")),
    *({"numeric": terms} for terms in (5, [], [">"], [">", "5"], [">", True], ["!=", 5])),
    *({"numeric": terms} for terms in (["<", 5, ">", 0], [">", 5, "<", 5], [">", 0, ">", 5])),
    *({"anything-but": what} for what in (None, True, [], ["a", 1], [["a"]], {}, {"prefix": ""})),
    *({"anything-but": what} for what in ({"numeric": [">", 1]}, {"suffix": 1})),
]
FAULTY = [{"k": [entry]} for entry in FAULTY_ENTRIES]
FAULTY += [["k"], {"k": "a"}, {"k": []}, {"k": {}}, {"$or": [{"k": ["a"]}]}]
EVENT = {"id": "1", "account": "1" * 12, "source": "s", "region": "r", "detail-type": "t"}
EVENT["time"] = "2027-01-01T00:00:00Z"


def document(name):
    return {"other": 1} | ({} if name == "missing" else {"k": VALUES[name]})


def attribute(value):
    """SNS has no attribute for an object or an empty string. A keyword needs an array."""
    if isinstance(value, str) and value:
        return {"DataType": "String", "StringValue": value}
    if type(value) in (int, float):
        return {"DataType": "Number", "StringValue": str(value)}
    array = value if isinstance(value, list) else [value]
    return {"DataType": "String.Array", "StringValue": json.dumps(array)}


@pytest.fixture(scope="module")
def delivered():
    """For each scope, and each entry of MATCHED in turn, the names of the values that it passed."""
    with Account("stopped") as lab:
        sns, sqs, result = lab.client("sns"), lab.client("sqs"), {}
        for scope in ("MessageBody", "MessageAttributes"):
            topic = sns.create_topic(Name=scope)["TopicArn"]
            urls = [
                subscribed_queue(
                    *(sns, sqs, topic, f"{scope}-{number}"),
                    FilterPolicy=json.dumps({"k": [entry]}),
                    FilterPolicyScope=scope,
                )[0]
                for number, (entry, _) in enumerate(MATCHED)
            ]
            for name in VALUES:
                message = {"Message": json.dumps(document(name))}
                if scope == "MessageAttributes":
                    attributes = {key: attribute(v) for key, v in document(name).items()}
                    message = {"Message": "hello", "MessageAttributes": attributes}
                sns.publish(TopicArn=topic, Subject=name, **message)
            result[scope] = [{json.loads(m.body)["Subject"] for m in lab.peek(u)} for u in urls]
        return result


@pytest.mark.parametrize("scope", ["MessageBody", "MessageAttributes"])
def test_sns_operators(delivered, scope):
    for (entry, names), got in zip(MATCHED, delivered[scope], strict=True):
        wanted = set(names.split())
        if entry == {"exists": True}:
            wanted -= {"''", "null"}
        if scope == "MessageAttributes":
            got, wanted = got - {"[]", "object"}, wanted - {"[]", "object"}
        assert got == wanted, entry


def accepts(events, pattern, detail):
    event = json.dumps(EVENT | {"detail": detail})
    pattern = json.dumps({"detail": pattern})
    return events.test_event_pattern(EventPattern=pattern, Event=event)["Result"]


def test_eventbridge_operators(lab):
    events = lab.client("events")
    for entry, names in MATCHED + MATCHED_BY_EVENTBRIDGE_ONLY:
        got = {name for name in VALUES if accepts(events, {"k": [entry]}, document(name))}
        assert got == set(names.split()), entry


def test_how_fields_combine(lab):
    events = lab.client("events")
    either = {"a": [1], "$or": [{"b": [1]}, {"c": {"d": [1, 2]}}]}
    for pattern, detail, expected in [
        (either, {"a": 1, "b": 1}, True),
        (either, {"a": 1, "c": [{"d": 3}, {"d": 2}]}, True),
        (either, {"a": 1, "c.d": 2}, True),
        (either, {"a": 1, "d": 1}, False),
        (either, {"b": 1}, False),
        ({"$or": ["a", "b"]}, {"$or": "a"}, True),
        ({"a": {"x": [{"exists": False}]}}, {"a": [{"x": 1}, {"y": 2}]}, False),
        ({"a": [{"exists": False}, {"anything-but": 1}]}, {"b": 1}, True),
        ({"a": [{"wildcard": "1\\*\\\\*"}]}, {"a": "1*\\\n"}, True),
        ({"a": [{"wildcard": "1\\*"}]}, {"a": "12"}, False),
        ({"a": [{"wildcard": "*a*a*a*a*b"}]}, {"a": "a" * 5000}, False),
    ]:
        assert accepts(events, pattern, detail) is expected, (pattern, detail)


def test_a_faulty_pattern_is_refused_when_the_rule_is_made(lab):
    events = lab.client("events")
    for pattern in ["{", "{}", *map(json.dumps, FAULTY)]:
        with pytest.raises(events.exceptions.InvalidEventPatternException):
            events.put_rule(Name="rule", EventPattern=pattern)
    assert events.list_rules()["Rules"] == []


def test_a_faulty_or_too_large_filter_policy_is_refused(sns, sqs):
    topic = sns.create_topic(Name="news")["TopicArn"]
    queue = admit_topic(sqs, make_queue(sqs, "q"), topic)

    def subscribe(policy):
        attributes = {"FilterPolicy": json.dumps(policy), "FilterPolicyScope": "MessageBody"}
        reply = sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=queue, Attributes=attributes)
        sns.unsubscribe(SubscriptionArn=reply["SubscriptionArn"])

    refused = [*FAULTY, *({"k": [entry]} for entry, _ in MATCHED_BY_EVENTBRIDGE_ONLY)]
    for most, policy in [
        (5, lambda n: {"order": {f"k{key}": [1] for key in range(n)}}),
        (75, lambda n: {"order": {"k": list(range(n))}}),
        (3, lambda n: {"k": [{"wildcard": "a*" * n}]}),
        (10, lambda n: {"k": [{"wildcard": f"{start}*"} for start in range(n)]}),
    ]:
        subscribe(policy(most))
        refused.append(policy(most + 1))
    for policy in refused:
        with pytest.raises(ClientError, match=r"InvalidParameter.*FilterPolicy"):
            subscribe(policy)


@pytest.mark.parametrize(
    ("entry", "attributes", "passes"),
    [
        ({"exists": False}, {}, False),
        ({"exists": True}, {"k": {"DataType": "Binary", "BinaryValue": b"1"}}, False),
        (301.5, {"k": {"DataType": "Number", "StringValue": "3.015e2"}}, True),
        (50, {"k": {"DataType": "Number.Array", "StringValue": "[100, 50]"}}, True),
        ({"prefix": ""}, {"k": {"DataType": "String.Array", "StringValue": "a, b"}}, False),
        ('6" cake', {"k": attribute('6" cake')}, False),
        ('6" cake', {"k": attribute('6\\" cake')}, True),
    ],
)
def test_how_sns_reads_attributes(lab, sns, sqs, entry, attributes, passes):
    topic = sns.create_topic(Name="news")["TopicArn"]
    url, _ = subscribed_queue(sns, sqs, topic, "q", FilterPolicy=json.dumps({"k": [entry]}))
    sns.publish(TopicArn=topic, Message="hello", MessageAttributes=attributes)
    assert len(lab.peek(url)) == passes
