"""Memory for a student on the hub, who has run a chapter and checked an answer, in Chromium.

It is a real hub with the course's command, but all runs as the current user, so it needs no root.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
import psutil
from playwright.sync_api import Page, expect

from benchmarks import Row
from labengine.processes.ports import free_ports, listening
from labkit import paths
from labtools.build.browser import choose, chromium, new_page

NAME = "05-visibility-timeout"
PASSWORD = secrets.token_hex(16)
PARTS = {
    "labengine.cloud": "The lab",
    "keeper.py": "The lab",
    "labengine.judge": "Answers' fork server",
    "ipykernel": "Kernels",
    "": "JupyterLab",
}


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as s, _hub(Path(s)) as address, chromium() as browser:
        page = new_page(browser, base_url=address)
        page.goto("/")
        page.get_by_label("Username").fill("student")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.locator(".jp-DirListing-item").first.wait_for()
        choose(page, "Nbgrader", "Assignment List")
        workspace = Path(s, "student", "decoupled-workspace")
        _run(page, workspace, f"notebooks/{NAME}.ipynb")
        yield from _rows("After chapter 5", Path(s, "student"))
        solved = (paths.course() / "solutions" / NAME / f"{NAME}.ipynb").read_bytes()
        (workspace / "exercises" / NAME / f"{NAME}.ipynb").write_bytes(solved)
        _run(page, workspace, f"exercises/{NAME}/{NAME}.ipynb")
        yield from _rows("And its assignment", Path(s, "student"))


@contextmanager
def _hub(folder: Path) -> Iterator[str]:
    ports = free_ports(["public", "proxy", "hub"], {})
    (folder / "nbgrader_config.py").write_text(
        "from labkit.classroom.config import configure\n"
        f"c = configure(get_config())\nc.Exchange.root = {str(folder)!r}\n"
    )
    programs = Path(sys.executable).parent
    settings = {
        "JupyterHub": {
            "bind_url": f"http://127.0.0.1:{ports['public']}",
            "hub_port": ports["hub"],
            "authenticator_class": "dummy",
            "spawner_class": "simple",
        },
        "DummyAuthenticator": {"password": PASSWORD},
        "ConfigurableHTTPProxy": {
            "command": [str(programs / "configurable-http-proxy"), "--proxy-timeout=600000"],
            "api_url": f"http://127.0.0.1:{ports['proxy']}",
        },
        "SimpleLocalProcessSpawner": {"home_dir_template": f"{folder}/{{username}}"},
        "Spawner": {
            "cmd": [sys.executable, "-P", "-m", "labkit.classroom.hub", "--allow-root"],
            "environment": {"JUPYTER_CONFIG_PATH": str(folder), "LABKIT_HOME": str(paths.home())},
            "start_timeout": 300,
            "http_timeout": 300,
        },
    }
    (folder / "hub.json").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "jupyterhub", "--config", "hub.json"]
    variables = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    with subprocess.Popen(command, cwd=folder, env=variables, stderr=subprocess.DEVNULL) as hub:
        try:
            while hub.poll() is None and not all(map(listening, ports.values())):
                time.sleep(0.1)
            yield f"http://127.0.0.1:{ports['public']}"
        finally:
            hub.terminate()


def _run(page: Page, workspace: Path, path: str) -> None:
    """Every cell, and then one more that shows when they are done."""
    notebook, done = nbformat.read(workspace / path, 4), workspace / secrets.token_hex(4)
    notebook.cells.append(nbformat.v4.new_code_cell(f"open({str(done)!r}, 'w').close()"))
    nbformat.write(notebook, workspace / path)
    page.goto(f"/user/student/lab/workspaces/{done.name}/tree/{path}")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
    choose(page, "Run", "Run All Cells")
    deadline = time.monotonic() + 600
    while not done.exists():
        assert time.monotonic() < deadline, f"{path} did not run to its end"
        page.wait_for_timeout(200)


def _rows(when: str, home: Path) -> Iterator[Row]:
    """One more student adds only anonymous pages: those of programs and libraries are shared."""
    resident, own = Counter[str](), Counter[str]()
    for process in psutil.Process().children(recursive=True):
        if process.status() != psutil.STATUS_ZOMBIE and process.environ().get("HOME") == str(home):
            command, memory = " ".join(process.cmdline()), process.memory_info()
            for name in (next(part for word, part in PARTS.items() if word in command), "All"):
                resident[name] += memory.rss
                own[name] += memory.rss - memory.shared
    for name in sorted(own, key=own.__getitem__):
        measured = f"{own[name] / 1e6:.0f} MB ({resident[name] / 1e6:.0f} MB with shared pages)"
        yield Row(f"{when}: {name}", measured, "450 MB" * (name == "All"))
