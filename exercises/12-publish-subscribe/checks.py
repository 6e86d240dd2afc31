"""Scenarios for chapter 12."""

from labkit.cafe.inbox import click_confirm, notices
from labkit.kernel import Anomaly, Arrivals, Exercise, Limits, Run, ranges, rules, show

subscribe_alerts = Exercise(
    "subscribe-alerts",
    function="subscribe_staff",
    lesson="12-publish-subscribe#Reaching people",
    limits=Limits(calls=4000),
    hints=[
        "An address and a number need different protocols, and only one of the two has to be "
        "confirmed. For the alert, look again at how drink 7 had several wordings.",
        "`sns.subscribe` is safe to repeat, and the `SubscriptionArn` in its reply tells you "
        "whether that subscription is still waiting. Print one to see.",
        'A waiting subscription\'s reply says `"pending confirmation"`. Publish once, with '
        '`Subject`, `MessageStructure="json"`, and a `Message` that is `json.dumps` of a dict with '
        'the keys `"default"` and `"sms"`.',
    ],
)

ADDRESSES = ["baker@cafe.example", "owner+alerts@cafe.example", "007.O'Neil@Cafe.example"]
ADDRESS = ranges.ordinary(ADDRESSES[0]).plus("+1@cafe.example", "An address can start with `+`.")
PHONES = ["+12025550107", "+447700900123"]
TEXTS = ranges.text("milk", words=["default"]).plus("milk " * 2000, "A report can be long.")


def subscribe(run: Run, contacts: list[str], waiting: list[str]) -> None:
    """Have the answer subscribe the contacts. It should report those in `waiting`."""
    contacts = run.random.sample(contacts, len(contacts))
    said = run.answer.call(run.client("sns"), topic(run), contacts)
    if not (isinstance(said, list) and all(isinstance(contact, str) for contact in said)):
        raise Anomaly("Wrong result", f"Return a list of contacts, not {show(said)}.")
    for address in sorted(set(waiting) - {notice.to for notice in notices(run.lab)}):
        raise Anomaly("Never delivered", f"{address} was not asked to confirm a subscription.")
    for address in sorted(set(waiting) - set(said)):
        story = f"{address} has not confirmed, and would miss an alert. Your list left it out."
        raise Anomaly("Never confirmed", story)
    for contact in sorted(set(said) - set(waiting)):
        why = "has nothing to confirm" if contact in contacts else "is not one of the contacts"
        raise Anomaly("False alarm", f"Your list has {show(contact)}, which {why}.")
    rules.returns(said, waiting, "With each contact listed once", any_order=True)


def topic(run: Run, name: str = "alerts") -> str:
    return run.client("sns").create_topic(Name=name)["TopicArn"]


def alert(run: Run, audience: list[str], headline: str, *reports: str) -> None:
    """Have the answer send an alert for each report, which should reach the audience."""
    sender = run.worker("the thermometer")
    for details in reports:
        sender.call(run.client("sns"), topic(run), headline, details, function="send_alert")
    heard = [notice for notice in notices(run.lab) if not notice.link]
    for contact in audience:
        mine = [notice for notice in heard if notice.to == contact]
        wanted = reports if "@" in contact else [headline] * len(reports)
        try:
            Arrivals(run, contact, wanted, [each.body for each in mine]).expect(rules.exactly_once)
        except Anomaly as anomaly:
            raise Anomaly(anomaly.name, anomaly.story) from None  # to draw every alert
        for subject in {each.subject for each in mine if "@" in contact} - {headline}:
            story = f"The email to {contact} has the subject {show(subject)}, not {show(headline)}."
            raise Anomaly("Unexpected message", story)


@subscribe_alerts.scenario("a day later, one address has still not confirmed")
def one_straggler(run: Run) -> None:
    sns, landlord = run.client("sns"), "+12025550199"
    straggler, *prompt = run.random.sample(ADDRESSES, 3)
    sns.subscribe(TopicArn=topic(run), Protocol="sms", Endpoint=landlord)
    sns.subscribe(TopicArn=topic(run), Protocol="email", Endpoint="insurer@elsewhere.example")
    subscribe(run, ADDRESSES + PHONES, waiting=ADDRESSES)
    for address in prompt:
        click_confirm(run.lab, address)
    sns.subscribe(TopicArn=topic(run, "rota"), Protocol="email", Endpoint=prompt[0])
    for days in (1, 30):
        run.sleep(days * 86_400)
        subscribe(run, ADDRESSES + PHONES, waiting=[straggler])
    headline = f"Fridge {run.random.randint(2, 9)} is warm"
    alert(run, [*prompt, *PHONES, landlord], headline, 'Move the "oat" milk.\n')


@subscribe_alerts.scenario("any text", reports=ranges.several(TEXTS), address=ADDRESS)
def any_text(run: Run, reports: list[str], address: str) -> None:
    subscribe(run, [address, PHONES[0]], waiting=[address])
    click_confirm(run.lab, address)
    alert(run, [address, PHONES[0]], 'Café fridge "A\\B" '.ljust(98, "!") + " ", *reports)


@subscribe_alerts.scenario("any number of contacts", count=ranges.counts(page=100, batch=1))
def any_number(run: Run, count: int) -> None:
    contacts = [f"barista.{n}@cafe.example" for n in range(count)]
    subscribe(run, contacts, waiting=contacts)
    if count < 1000:  # two pages are enough, and each click takes time
        for address in contacts:
            click_confirm(run.lab, address)
        subscribe(run, contacts, waiting=[])
