"""The guide's JupyterHub, with real accounts and logins, in namespaces that end with the test.

There the network is a loopback of its own, and what is written to the system's folders is
thrown away.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

NAMESPACES = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="a hub runs as root")
def test_two_students_on_a_hub_are_kept_apart_and_hand_in_through_the_exchange(
    guide, shell, room, tmp_path
):
    page = Path(shell["COURSE"], "docs", "hub.md").read_text()
    accounts, hub = re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    plan = {
        "layers": str(tmp_path / "layers"),
        "accounts": accounts,
        "hub": hub,
        "course": guide["Your course folder"][0],
        "assignment": room.name,
        "work": {"student-01": room.notebook(), "student-02": room.wrong()},
    }
    del shell["LABKIT_HOME"]
    lesson = [*NAMESPACES, sys.executable, Path(__file__).with_name("hub_lesson.py")]
    done = subprocess.run(
        lesson, input=json.dumps(plan), env=shell, capture_output=True, text=True, timeout=1800
    )
    assert done.returncode == 0, done.stderr[-8000:]
    seen = json.loads(done.stdout.splitlines()[-1])

    one, two = seen["labs"]
    assert one["endpoint"] != two["endpoint"]
    assert [lab["folder"] for lab in (one, two)] == [
        f"/home/student-0{n}/decoupled-workspace" for n in (1, 2)
    ]
    assert seen["own server"] == 200
    assert seen["other's server"] in (403, 404)
    assert seen["other's lab"] == "InvalidClientTokenId"
    assert seen["readable"] == []
    assert seen["scores"] == {"student-01": "3", "student-02": "1"}
    assert "Score: 3 / 3" in seen["feedback"]
