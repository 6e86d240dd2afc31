"""Scenarios for chapter 1."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

from labkit.cafe.exchange import hosting
from labkit.cafe.site import Cafe
from labkit.kernel import Anomaly, Exercise, Remote, Run, rules

health_check = Exercise(
    "health-check",
    function="health",
    lesson="01-tight-coupling#Put something in between",
    hints=[
        "The balancer is asking one thing: if I send you a customer now, will the order work? "
        "List what an order needs, and test exactly that.",
        "An order needs the menu and the database, and does not need recommendations. `ping` "
        "reports a failure by raising, so catch `ConnectionError`.",
        'Call `server.ping("database")` inside `try`, and return 503 if it raises. Then return 200 '
        "if `server.menu_loaded()` and 503 if not. Remember nothing between calls.",
    ],
)
OUTAGES = [(), ("database",), ("recommendations",), ("database", "recommendations")]


def expect_status(run: Run, status, down: tuple[str, ...], loaded: bool) -> None:
    facts = ["was still loading its menu"] * (not loaded) + [f"had lost `{name}`" for name in down]
    state = " and ".join(facts) or "was now in working order"
    works = loaded and "database" not in down
    run.mark(f"{state}, and said {status!r:.20}", "it", "app-1")
    story = f"app-1 {state}, and its health check said {status}, so the balancer would "
    if status == 200 and not works:
        raise Anomaly("Missed alarm", story + "send it orders, and each would fail.", "app-1")
    if status == 503 and works:
        story += "send its customers away, although it could take their orders."
        story += " Were recommendations down for everyone, no server would be left." * bool(down)
        raise Anomaly("False alarm", story, "app-1")
    rules.returns(status, 200 if works else 503, f"When app-1 {state}")
    run.sleep(0.1)


@health_check.scenario("a server starts, and then each outage follows each other")
def outages(run: Run) -> None:
    def ping(name) -> None:
        if name in down or name not in OUTAGES[-1]:
            raise ConnectionError(f"app-1 can't reach {name}")

    def take_order(drink="flat white") -> None:
        story = "The health check ordered a drink. It runs all day, and a barista makes every one."
        raise Anomaly("Unwanted change", story)

    server = Remote(SimpleNamespace(menu_loaded=lambda: loaded, ping=ping, take_order=take_order))
    for turn, down in enumerate(itertools.chain(OUTAGES, *itertools.product(OUTAGES, repeat=2))):
        loaded = turn >= len(OUTAGES)
        expect_status(run, run.answer.call(server), down, loaded)


rolling_deploy = Exercise(
    "rolling-deploy",
    function="deploy",
    lesson="01-tight-coupling#A release that nobody notices",
    hints=[
        "Take one server at a time. There are two moments at which you must wait for the "
        "balancer: before you stop a server, and before you move on to the next.",
        "For each server: deregister, wait for `unused`, restart, try a test order, register, wait "
        "for `healthy`. To wait, loop `while balancer.state(name) != wanted: time.sleep(1)`.",
        "Keep the test order's result. If it is false, restart that server with `old` before you "
        "register it, wait until it is healthy as usual, and then return False.",
    ],
)


class Release:
    """Real app servers behind HAProxy, each busy with an order. The scenario is their database.

    A server drains, or warms up, only once the answer has looked, so no fixed sleep is enough.
    """

    def __init__(self, run: Run, count: int, old, new, broken=False, slowest=3) -> None:
        self.run, self.versions, self.broken, self.slowest = run, [old, new], broken, slowest
        self.orders = (f"order {n}" for n in itertools.count(run.random.randint(1, 80)))
        names = [f"app-{n}" for n in (1, 10, *run.random.sample(range(2, 10), count - 2))]
        self.busy_with, self.cold, self.ready_at, self.idle = {}, set(), {}, 0
        self.begun, self.finish = threading.Semaphore(0), {n: threading.Event() for n in names}
        self.pool = run.cleanup.enter_context(ThreadPoolExecutor(3 * count))
        database = run.cleanup.enter_context(hosting("database", self.database))
        cafe = run.cleanup.enter_context(closing(Cafe()))
        run.cleanup.callback(lambda: [event.set() for event in self.finish.values()])
        self.apps = {name: cafe.start(name, [database]) for name in names}
        self.balancer = cafe.balancer("inner", [*self.apps.values()], interval=0.05, failures=1000)
        orders = itertools.islice(self.orders, count)
        self.replies = {o: self.pool.submit(self.balancer.send, "/order", slow=o) for o in orders}
        assert all(self.begun.acquire(timeout=120) for _ in names), "The orders did not arrive."

    def database(self, request) -> tuple[int, str]:
        name, _, version = request.fields["caller"].partition(" v")
        if request.path == "/health":
            return (503 if name in self.cold else 200), ""
        if order := request.fields.get("slow"):
            self.busy_with[name] = order
            self.begun.release()
            self.finish[name].wait()
        return (500 if self.broken and version == "2" else 200), "database"

    def act(self, name, what: str):
        app, is_first = self.apps[name], name == next(iter(self.ready_at), name)
        self.idle, self.ready_at[name] = 0, self.run.now + (self.slowest if is_first else 3)
        self.run.mark(what, "you", name)
        return app

    def expect_served(self, name: str, why: str, replies: dict | None = None) -> None:
        orders = itertools.islice(self.orders, 2 * len(self.apps))
        replies = replies or {o: self.pool.submit(self.balancer.send, "/order") for o in orders}
        for order in [order for order, reply in replies.items() if not reply.result().ok]:
            self.run.mark("failed", name, order)
            raise Anomaly("Request failed", f"{why} It had {order}, which failed.", [name, order])

    def deregister(self, name) -> None:
        self.balancer.deregister(self.act(name, "deregistered it"))
        for other, state in self.balancer.states().items():
            if other != name and state != "healthy":
                story = f"You deregistered {name} while {other} was still {state}, so two were out."
                raise Anomaly("Wrong capacity", story, [name, other])

    def register(self, name) -> None:
        self.balancer.register(self.act(name, "registered it"))
        if name not in self.cold:
            self.admit(name)

    def admit(self, name: str) -> None:
        self.cold.discard(name)
        self.balancer.wait_for(self.apps[name], "healthy")
        self.run.mark("became healthy", "it", name)
        self.expect_served(name, f"{name} was registered with a version that can't take orders.")

    def state(self, name) -> str:
        # Time passes, so that a loop with no pause gets somewhere, and a day takes 300 questions.
        self.run.sleep(288 if self.ready_at.get(name, 0) > self.run.now + 3 else 2)
        state = self.balancer.states()[name]
        self.idle = 0 if state in ("draining", "unhealthy") else self.idle + 1
        if self.idle > 100:
            story = f"You asked over 100 times running, and {name} is still {state}."
            raise Anomaly("Stalled", f"{story} It will not change by itself.", name)
        if state == "draining" and self.run.now >= self.ready_at[name]:
            self.finish[name].set()
            self.balancer.wait_for(self.apps[name], "unused")
            self.run.mark("finished draining", "it", name)
        elif state == "unhealthy" and self.run.now >= self.ready_at[name]:
            self.admit(name)
        return state

    def restart(self, name, version) -> None:
        number = self.versions.index(version) + 1
        app = self.act(name, f"restarted it as version {version}")
        state, order = self.balancer.states()[name], self.busy_with[name]
        app.kill()
        why = f"You restarted {name} while its state was {state}."
        self.expect_served(name, why, {order: self.replies[order]})
        if state == "healthy":
            self.expect_served(name, why)
        self.cold.add(name)
        app.start(number)

    def play(self) -> None:
        balancer = SimpleNamespace(deregister=self.deregister, register=self.register)
        servers = SimpleNamespace(names=lambda: list(self.apps), restart=self.restart)
        servers.test_order = lambda name: self.act(name, "sent a test order").send("/order").ok
        balancer.state, wanted = self.state, self.versions[not self.broken]
        result = self.run.answer.call(Remote(balancer), Remote(servers), *self.versions, within=1e7)
        for name, state in self.balancer.states().items():
            story = f"When `deploy` returned, {name} "
            if state != "healthy":
                raise Anomaly("Wrong capacity", f"{story}was {state}, and served nobody.", name)
            if (version := self.versions[self.apps[name].settings.version - 1]) != wanted:
                raise Anomaly("Wrong setting", f"{story}ran version {version}, not {wanted}.", name)
        outcome = "was undone" if self.broken else "went out"
        rules.returns(result, not self.broken, f"When the release {outcome}")


@rolling_deploy.scenario("two busy servers")
def two_busy_servers(run: Run) -> None:
    Release(run, 2, old := run.random.randint(2, 40), old + 1).play()


@rolling_deploy.scenario("the new version can't take orders")
def broken_release(run: Run) -> None:
    Release(run, 2, "1.9", "1.10-RC", broken=True).play()


@rolling_deploy.scenario("five servers, and one takes a day to drain and to start")
def slow_release(run: Run) -> None:
    Release(run, 5, 1, 0, slowest=86_400).play()
