"""Scenarios for chapter 19."""

from collections import Counter
from contextlib import closing

from labkit.cafe.legacy import Clerk
from labkit.cafe.link import Link
from labkit.kernel import Anomaly, Arrivals, Exercise, Patience, Run, ranges, rules, show
from labkit.servers.activemq import ActiveMQ

hybrid_bridge = Exercise(
    "hybrid-bridge",
    function="forward",
    clock="real",
    lesson="19-amazon-mq#One foot in the basement",
    hints=[
        "At every moment, at least one broker must have each invoice on disk. `send` returning "
        "proves nothing: the bytes may be anywhere. What does prove that the cloud has them?",
        'Subscribe with `ack="client-individual"`. Send with `persistent="true"` and a `receipt`, '
        "and acknowledge only when that receipt has come. It may never come, so limit the wait. "
        "Unlike SQS, the basement offers an invoice again only when your connection has closed.",
        "Collect messages and receipts in two `queue.Queue`s, as the chapter's `Client` does. Loop "
        "for ever: get a message, send it, call `receipts.get(timeout=5)`, and acknowledge. Let "
        "a timeout's exception end the function, because the supervisor will start it again.",
    ],
)


def describe(broker: ActiveMQ, port: int, queue: str) -> dict:
    login = {"user": broker.user, "password": broker.password}
    return {"address": ("127.0.0.1", port), "queue": queue, **login}


class Bridge:
    """Two brokers, a link to the second, and the answer under its supervisor."""

    def __init__(self, run: Run, invoices: list[str]) -> None:
        near, far = ActiveMQ("checks-basement"), ActiveMQ("checks-cloud")
        things = Clerk(near), Clerk(far), Link(far.address("stomp")[1])
        self.basement, cloud, self.link = (run.cleanup.enter_context(closing(t)) for t in things)
        self.source = describe(near, near.address("stomp")[1], self.basement.scratch_queue("in"))
        self.target = describe(far, self.link.port, cloud.scratch_queue("ledger"))
        self.arriving = cloud.collect(self.target["queue"])
        self.run, self.invoices, self.arrived, self.held, self.restarts = run, [], [], [], 0
        # On a machine that has lagged, the bridge may fairly think that the link has failed.
        self.link_failed = self.lagged = False
        self.post(invoices)

    def post(self, invoices: list[str]) -> None:
        self.invoices, self.held = self.invoices + invoices, self.held + invoices
        self.basement.post(self.source["queue"], invoices)
        for invoice in invoices:
            self.run.mark("sent", "the mainframe", invoice[:40], on="basement")

    def start(self) -> None:
        self.worker, self.lagged = self.run.worker("your bridge"), False
        self.job = self.worker.start(self.source, self.target)

    def missing(self) -> list[str]:
        return list(Counter(self.invoices) - Counter(self.arrived))

    def look(self) -> None:
        began = self.run.now
        if not (frames := self.arriving()):  # while invoices flow, the basement can wait
            self.held = [frame.body for frame in self.basement.browse(self.source["queue"])]
        self.lagged |= self.run.now - began > 1
        for frame in frames:
            self.arrived.append(body := frame.body)
            self.run.mark("sent", "your bridge", body[:40], on="cloud")
            if frame.headers.get("persistent") != "true":
                story = f"{show(body)} is only in the cloud broker's memory. A restart loses it."
                raise Anomaly("Not durable", story, body[:40])
        for body in Counter(self.arrived) - Counter(self.invoices):
            if body not in self.invoices or not (self.link_failed or self.lagged or self.restarts):
                arrivals = Arrivals(self.run, "cloud", self.invoices, self.arrived)
                arrivals.expect(rules.none_unexpected, rules.none_twice)

    def watch(self, ready, seconds: float = 10) -> bool:
        """Until `ready()`, or until the bridge has sat idle for that long, restarts included."""
        patience = Patience(seconds)

        def is_over() -> bool:
            self.look()
            return ready() or self.job.done

        while patience.wait(self.worker, is_over, progress=self.missing):
            if ready() or self.restarts > 15:
                break
            if not (self.link_failed or self.lagged):
                rules.keeps_running(self.job)
            self.worker.kill()
            self.restarts += not self.link.down
            self.run.sleep(0.2)
            self.start()
        return ready()

    def expect_kept(self, invoice: str, what_next: str = "") -> None:
        if invoice not in self.held:
            self.run.mark("deleted", "your bridge", invoice[:40], on="basement")
            story = f"{show(invoice)} was acknowledged to the basement, but the cloud never had it."
            raise Anomaly("Message lost", story + what_next, invoice[:40])

    def finish(self, ready=None) -> None:
        ready = ready or (lambda: not self.missing() and not self.held)
        self.watch(lambda: ready() or (self.link_failed and not self.held))
        if ready() or self.watch(ready, 1):
            return
        for invoice in self.missing():
            self.expect_kept(invoice)
            story = f"The link had been {'back' if self.link_failed else 'sound'} for 10 s, and "
            story += f"{show(invoice)} was still in the basement.{self.worker.whereabouts()}"
            raise Anomaly("Stalled", story, invoice[:40])
        story = f"{show(self.held[0])} reached the cloud, but 10 s later the basement still held "
        raise Anomaly("Never acknowledged", story + "it, to send again.", self.held[0][:40])


def numbered(run: Run, count: int) -> list[str]:
    first = run.random.randint(1000, 8000)
    return [f"invoice {first + n}" for n in range(count)]


FAILURES = ranges.ordinary("power").plus("cut", "A link can go down for minutes.")
FAILURES = FAILURES.plus("stale", "A router can forget a connection, and tell neither end.")


@hybrid_bridge.scenario("the link swallows an invoice", failure=FAILURES)
def swallowed(run: Run, failure: str) -> None:
    bridge = Bridge(run, numbered(run, 7))
    victim = bridge.invoices[-1 if failure == "cut" else 3]  # no send follows the last
    bridge.link.fail_on = victim.encode()
    bridge.start()
    bridge.finish(lambda: bridge.link.silent)
    bridge.link_failed, back_at = True, run.now + 1
    run.mark("dropped", "the link", victim)
    if failure == "cut":
        bridge.link.cut()
        run.silence(120)
    bridge.watch(lambda: victim not in bridge.held or run.now > back_at)
    bridge.expect_kept(victim, " The link had gone silent, so a power cut would now lose it.")
    if failure == "power":
        bridge.worker.kill()
        run.mark("crashed", "your bridge", victim)
    bridge.link.mend()
    bridge.finish()
    bridge.post(["a late invoice"])
    bridge.finish()


INVOICES = ranges.several(ranges.text("invoice", empty=True, words=["RECEIPT\nreceipt-id:1\n\n"]))
INVOICES = INVOICES.plus([f"invoice {n}" for n in range(1001)], "A backlog can be long.", True)
LATER = ranges.ordinary(1).plus(101, "Most invoices come one at a time, all year long.", True)


@hybrid_bridge.scenario("a sound link, and ten quiet minutes", later=LATER, invoices=INVOICES)
def sound_link(run: Run, invoices: list[str], later: int) -> None:
    bridge = Bridge(run, invoices)
    bridge.start()
    bridge.finish()
    run.silence()
    rules.keeps_running(bridge.job)
    for _ in range(later):
        bridge.post(invoices[:1])  # two invoices can have the same text
        run.sleep(0.01)
        bridge.finish(lambda: not bridge.missing())
    bridge.finish()
