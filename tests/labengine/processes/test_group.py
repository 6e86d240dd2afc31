import subprocess
import sys
import time
from contextlib import closing

from labengine import processes
from labkit.cafe.site import Cafe

OWNER = """
from labkit.cafe.site import Cafe
cafe = Cafe()
cafe.start("database")
cafe.start("accounts").kill()
print("ready", flush=True)
input()
"""


def leftovers(home):
    return [folder.name for folder in (home / "servers").iterdir()]


def start_owner():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    owner = subprocess.Popen([sys.executable, "-c", OWNER], **pipes)
    assert owner.stdout.readline() == "ready\n"
    return owner


def test_two_fleets_can_use_one_name_and_close_separately(own_home):
    with closing(Cafe()) as first, closing(Cafe()) as second:
        mine, theirs = first.start("database"), second.start("database")
        first.close()
        assert mine.send("/health").status is None
        assert theirs.send("/health").ok
    assert processes.running() == []
    assert leftovers(own_home) == []


def test_a_fleet_goes_when_its_owner_exits(own_home):
    owner = start_owner()
    owner.communicate("\n")
    assert leftovers(own_home) == []


def test_a_killed_owners_servers_end_and_the_next_fleet_removes_their_folders(own_home):
    with start_owner() as owner:
        assert len(processes.running()) == 1
        owner.kill()
    deadline = time.monotonic() + 120
    while processes.running() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert processes.running() == []
    Cafe().close()
    assert leftovers(own_home) == []


def test_down_removes_a_fleet_whose_owner_is_alive(own_home, run_labkit):
    with closing(Cafe()) as cafe:
        database = cafe.start("database")
        assert run_labkit("down").returncode == 0
        assert database.send("/health").status is None
        assert leftovers(own_home) == []
        database.start()
        assert database.send("/order", drink="latte").ok
