"""A lesson on a hub. test_hub.py runs this in private namespaces and judges what it saw."""

import csv
import fcntl
import json
import os
import secrets
import socket
import struct
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import requests
import websocket
from jupyter_client.session import Session

HUB = "http://127.0.0.1:8000"
PASSWORD = secrets.token_hex(8)
SET_FLAGS, UP = 0x8914, 1


def make_machine_disposable(layers: Path) -> None:
    assert os.getpid() == 1, "this must run in namespaces of its own"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    layers.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "layers", layers], check=True)
    # The course must be where everyone can read it, and a clone under /root is not.
    needed = map(Path, (os.environ["COURSE"], sys.prefix, sys.base_prefix))
    closed = {p for path in needed for p in (path, *path.parents) if not p.stat().st_mode & 0o001}
    for number, folder in enumerate(["/etc", "/home", "/srv", "/var", *sorted(closed)]):
        upper, work = layers / f"upper{number}", layers / f"work{number}"
        upper.mkdir(0o755), work.mkdir()
        options = f"lowerdir={folder},upperdir={upper},workdir={work}"
        subprocess.run(["mount", "-t", "overlay", "overlay", "-o", options, folder], check=True)


def until_ok(request):
    deadline = time.monotonic() + 400
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if (response := request()).ok:
                return response
        time.sleep(0.3)
    raise TimeoutError


class User:
    """Logs in with a password, as a browser does, and runs code in a kernel on their server."""

    def __init__(self, name):
        self.name, self.web = name, requests.Session()
        self.web.trust_env = False
        until_ok(lambda: self.web.get(f"{HUB}/hub/login"))
        form = {"username": name, "password": PASSWORD, "_xsrf": self.xsrf("/hub/")}
        self.web.post(f"{HUB}/hub/login", form).raise_for_status()
        tokens = f"{HUB}/hub/api/users/{name}/tokens"
        token = self.web.post(tokens, json={}, params={"_xsrf": self.xsrf("/hub/")}).json()["token"]
        self.web.headers["Authorization"] = f"token {token}"
        self.kernel = None

    def xsrf(self, path):
        return self.web.cookies.get("_xsrf", path=path)

    def files_of(self, name):
        return self.web.get(f"{HUB}/user/{name}/api/contents", allow_redirects=False).status_code

    def press(self, button, assignment):
        """As in JupyterLab's Assignment List."""
        wanted = {"course_id": "decoupled", "assignment_id": assignment}
        reply = self.web.post(f"{HUB}/user/{self.name}/assignments/{button}", json=wanted)
        assert reply.json()["success"], reply.text

    def run(self, code):
        """The JSON that the code prints."""
        server = f"{HUB}/user/{self.name}/api/kernels"
        self.kernel = self.kernel or until_ok(lambda: self.web.post(server)).json()["id"]
        request = Session().msg("execute_request", {"code": code, "silent": False})
        address = f"{server}/{self.kernel}/channels".replace("http", "ws", 1)
        header = {"Authorization": self.web.headers["Authorization"]}
        printed = ""
        with closing(websocket.create_connection(address, 900, header=header)) as line:
            line.send(json.dumps(request | {"channel": "shell"}, default=str))
            while True:
                message = json.loads(line.recv())
                if message["parent_header"].get("msg_id") == request["msg_id"]:
                    content = message["content"]
                    assert message["msg_type"] != "error", content
                    printed += content["text"] if content.get("name") == "stdout" else ""
                    if content.get("execution_state") == "idle":
                        return json.loads(printed or "null")

    def shell(self, script):
        return self.run(
            f"import json, subprocess\nstatus, said = subprocess.getstatusoutput({script!r})\n"
            "assert status == 0, said\nprint(json.dumps(said))"
        )


OPEN_LAB = """
import boto3, json, os
from labkit import Lab
lab = Lab()
url = lab.client("sqs").create_queue(QueueName="orders")["QueueUrl"]
print(json.dumps({"endpoint": lab.endpoint, "folder": os.getcwd()}))
"""
USE_LAB = """
try:
    boto3.client("sqs", endpoint_url={endpoint!r}).list_queues()
except Exception as error:
    print(json.dumps(error.response["Error"]["Code"]))
"""
READ = """
places = ["/home/student-01", "/home/instructor", "/srv/exchange/decoupled/inbound", "/srv/hub"]
print(json.dumps([place for place in places if os.access(place, os.R_OK)]))
"""


def lesson(plan):
    name, people = plan["assignment"], ["instructor", *plan["work"]]
    subprocess.run(["bash", "-ec", plan["accounts"]], check=True)
    passwords = "".join(f"{person}:{PASSWORD}\n" for person in people)
    subprocess.run(["chpasswd"], input=passwords, text=True, check=True)
    subprocess.Popen(["bash", "-ec", plan["hub"]], stdout=sys.stderr)
    instructor, one, two = map(User, people)

    instructor.shell(
        f"set -e; COURSE='{os.environ['COURSE']}'\n{plan['course']}"
        f"nbgrader generate_assignment {name}; nbgrader release_assignment {name}"
    )
    seen = {"labs": [student.run(OPEN_LAB) for student in (one, two)]}
    for student in (one, two):
        student.press("fetch", name)
        notebook = {"type": "notebook", "content": plan["work"][student.name]}
        path = f"{HUB}/user/{student.name}/api/contents/decoupled/{name}/{name}.ipynb"
        student.web.put(path, json=notebook).raise_for_status()
        student.press("submit", name)
    two.shell(f"nbgrader submit {name} --student student-01")  # must not replace their work

    seen["own server"], seen["other's server"] = two.files_of(two.name), two.files_of(one.name)
    seen["other's lab"] = two.run(USE_LAB.format(**seen["labs"][0]))
    seen["readable"] = two.run(READ)
    table = instructor.shell(
        f"set -e; cd ~/my-course; (nbgrader collect {name} && labkit grade {name} submitted "
        f"--jobs 1 && nbgrader release_feedback {name}) >log 2>&1 || cat log; cat grades/*.csv"
    )
    seen["scores"] = {row["student"]: row["score"] for row in csv.DictReader(table.splitlines())}
    one.press("fetch_feedback", name)
    seen["feedback"] = one.shell(f"cat decoupled/{name}/feedback/*/*.html")
    return seen


if __name__ == "__main__":
    plan = json.load(sys.stdin)
    make_machine_disposable(Path(plan["layers"]))
    print(json.dumps(lesson(plan)))
