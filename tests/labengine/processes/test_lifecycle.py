"""Starting, sharing, losing and stopping the lab."""

import json
import os
import shutil
import subprocess
import sys
import time

import boto3
import psutil
import pytest

from labengine import processes
from labengine.accounts.localstack import LOCALSTACK
from labengine.errors import LabError
from labengine.processes import Launch, Recipe
from labkit import Lab
from labkit.lab import Account

WEB = Recipe(
    "web",
    ["http"],
    lambda s: Launch(
        [sys.executable, "-m", "http.server", "-b", "127.0.0.1", str(s.ports["http"])]
    ),
    lambda s: processes.listening(s.ports["http"]),
)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(members):
    return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in members)


def test_kernels_that_start_at_once_share_one_lab_and_their_accounts_end_with_them(own_home):
    script = "from labkit import Lab; lab = Lab(); print(lab.endpoint, lab.account_id)"
    command = [sys.executable, "-c", script]
    kernels = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    endpoints, accounts = zip(*(k.communicate()[0].split() for k in kernels), strict=True)
    assert (len(set(endpoints)), len(set(accounts))) == (1, 3)
    with Account() as mine:
        eventually(lambda: mine._control("census")["accounts"] == 1)


def test_a_dead_lab_is_reported_in_a_sentence_and_lab_brings_it_back(own_home):
    lab = Lab()
    sqs, bare = lab.client("sqs"), boto3.client("sqs")
    sqs.list_queues()
    log = processes.find("localstack").log
    processes.kill("localstack")
    for call in (sqs.list_queues, bare.list_queues, lab.timeline, lambda: lab.skip(1)):
        with pytest.raises(LabError, match="The lab has stopped") as caught:
            call()
        assert str(log) in str(caught.value)
    assert Lab().client("sqs").create_queue(QueueName="again")["QueueUrl"]
    with pytest.raises(LabError, match="the lab restarted"):
        lab.skip(1)


@pytest.mark.parametrize("state", ["garbage", "another process"])
def test_a_stale_state_file_is_replaced_and_harms_nobody(own_home, state):
    folder = processes.ensure(WEB).folder
    processes.stop("web")
    recorded = json.loads((folder / "state.json").read_text()) | {"pid": os.getpid()}
    (folder / "state.json").write_text("{" if state == "garbage" else json.dumps(recorded))
    assert processes.find("web") is None
    assert processes.listening(processes.ensure(WEB).ports["http"])


def test_a_lab_left_running_by_an_older_release_is_replaced(own_home):
    old = processes.ensure(LOCALSTACK, pin=True)
    state = json.loads((old.folder / "state.json").read_text())
    del state["protocol"]  # release 0.2.0 recorded none
    (old.folder / "state.json").write_text(json.dumps(state))
    members = old.processes()
    with Account() as account:
        assert account.client("sqs").create_queue(QueueName="new")["QueueUrl"]
    assert members and gone(members)
    assert processes.find("localstack").pid == processes.ensure(LOCALSTACK).pid


def test_a_killed_server_comes_back_on_its_port(own_home):
    first = processes.ensure(WEB)
    processes.kill("web")
    assert not processes.listening(first.ports["http"])
    second = processes.ensure(WEB)
    assert second.ports == first.ports and second.pid != first.pid


def test_down_leaves_no_process(own_home, run_labkit):
    assert "127.0.0.1" in run_labkit("up").stdout
    processes.ensure(WEB)
    members = [process for server in processes.running() for process in server.processes()]
    assert run_labkit("down").stdout == "Stopped localstack, web.\n"
    assert len(members) >= 4 and gone(members)


def test_a_server_ends_when_its_home_is_deleted(own_home):
    server = processes.ensure(WEB)
    shutil.rmtree(own_home)
    eventually(lambda: not server.processes() and not processes.listening(server.ports["http"]))


def test_release_stops_only_what_nobody_else_uses(own_home):
    processes.ensure(WEB)
    processes.release()
    assert processes.find("web") is None
    processes.ensure(WEB, pin=True)
    processes.release()
    assert processes.find("web")


def test_a_server_that_cannot_start_points_to_its_log(own_home):
    launch = Launch([sys.executable, "-c", "raise SystemExit('no disk')"])
    with pytest.raises(LabError, match="broken did not start. Its log is"):
        processes.ensure(Recipe("broken", [], lambda _: launch, lambda _: False))
    assert "no disk" in (own_home / "servers/broken/server.log").read_text()


def test_skip_without_an_account_says_how_to_get_one(own_home, run_labkit):
    done = run_labkit("skip", 5)
    assert done.returncode == 2 and "./course env" in done.stderr


def test_only_its_owner_can_enter_a_servers_folder(own_home):
    own_home.mkdir(mode=0o755)
    assert processes.ensure(WEB).folder.stat().st_mode & 0o777 == 0o700
