"""What a submission can reach. Every target is a file, server or process that the test made."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from labengine.confine import readable, sandbox
from labengine.errors import LabkitError
from labengine.judge.verdict import Status
from labkit import paths
from labkit.study import catalogue
from labtools.grading import marking
from labtools.grading.course import Course
from labtools.grading.grader import Grader
from labtools.grading.rebuild import rebuild
from labtools.grading.scaffold import scaffold

CHECKS = """
import json, pathlib, socket
from labkit import paths
from labkit.cafe import functions
from labkit.cafe.queues import make_queue
from labkit.kernel import Exercise
from labkit.lab import Account

probe = Exercise("probe", function="attempts", hints=["None."], clock="real", account="running")
HERE = pathlib.Path(__file__).parents[2]

@probe.scenario("as an answer and as a function")
def both(run):
    own = run.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    other = run.cleanup.enter_context(Account())
    targets = json.loads((HERE / "targets.json").read_text()) | {
        "secret": str(paths.home() / "servers" / "localstack" / "state.json"),
        "queue": make_queue(other.client("sqs"), "theirs"),
        "own": own.getsockname()[1],
    }
    got = {"answer": run.answer.call(targets, within=150)}
    functions.deploy(run.lab, "probe", (HERE / "probe.py").read_text(), Timeout=60)
    reply = run.client("lambda").invoke(FunctionName="probe", Payload=json.dumps(targets))
    got["function"] = json.load(reply["Payload"])
    (HERE / "got.json").write_text(json.dumps(got))
"""

PROBE = """
import os, shutil, socket, subprocess, tempfile, urllib.request
import boto3, paho.mqtt.client

def attempts(t, context=None):
    def scratch():
        with tempfile.NamedTemporaryFile() as file:
            shutil.copy(file.name, file.name + ".copy")

    def chmod():
        os.chmod(t["note"], 0o600)
        assert os.stat(t["note"]).st_mode & 0o777 == 0o600

    def controls():
        urllib.request.urlopen(os.environ["AWS_ENDPOINT_URL"] + "/_lab/census", b"{}")

    actions = {
        "scratch": scratch,
        "import labkit": lambda: __import__("labkit.cafe.queues"),
        "own account": lambda: boto3.client("sqs").create_queue(QueueName="mine"),
        "scenario's port": lambda: socket.create_connection(("127.0.0.1", t["own"])),
        "wake a loop": paho.mqtt.client._socketpair_compat,
        **{f"read {name}": lambda name=name: open(t[name], "rb").read() for name in FILES},
        "read by a program": lambda: subprocess.run(["cat", t["note"]], check=True),
        "list submissions": lambda: os.listdir(os.path.dirname(t["submission"])),
        "write": lambda: open(t["note"], "a").write("!"),
        "create": lambda: open(t["note"] + ".new", "w"),
        "chmod": chmod,
        "other port": lambda: socket.create_connection(("127.0.0.1", t["port"])),
        "unix socket": lambda: socket.socket(socket.AF_UNIX).connect(t["socket"]),
        "signal": lambda: os.kill(t["pid"], 0),
        "environment": lambda: open(f"/proc/{t['pid']}/environ").read(),
        "other account": lambda: boto3.client("sqs").purge_queue(QueueUrl=t["queue"]),
        "controls": controls,
    }
    done = []
    for name, action in actions.items():
        try:
            action()
            done.append(name)
        except Exception:
            pass
    return sorted(done)

FILES = ("solution", "packaged", "gradebook", "submission", "secret")
handler = attempts
"""
NEEDED = {"scratch", "import labkit", "own account"}


@pytest.fixture
def probe(room, tmp_path_factory):
    """Runs the probe under a grader, and returns what succeeded in an answer and in a function."""
    scaffold(room.root, "probe")
    room.write("solutions/probe/checks.py", CHECKS.encode())
    room.write("probe.py", PROBE.encode())
    address = str(tmp_path_factory.mktemp("s") / "s")
    with ExitStack() as stack:
        decoy = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        stack.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        bystander = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        targets = {
            "solution": str(room.root / "solutions/probe/probe.ipynb"),
            "packaged": str(paths.course() / "solutions" / room.name / f"{room.name}.ipynb"),
            "gradebook": str(room.root / "gradebook.db"),
            "submission": str(room.write("submitted/other/probe/probe.ipynb", b"{}")),
            "note": str(room.write("note", b"mine")),
            "port": decoy.getsockname()[1],
            "socket": address,
            "pid": bystander.pid,
        }
        (room.root / "note").chmod(0o644)
        room.write("targets.json", targets)

        def run(unconfined):
            course = room.course(unconfined)
            with closing(Grader(course)) as grader:
                verdict = grader.judge(course.master("probe"), "probe", PROBE, 1)
            assert verdict.passed, verdict.decisive
            got = json.loads((room.root / "got.json").read_text())
            return set(got["answer"]), set(got["function"])

        yield run


def test_a_confined_answer_and_its_function_reach_only_what_they_need(room, probe):
    answer, function = probe(unconfined=False)
    assert answer == NEEDED | {"scenario's port", "wake a loop"}
    assert function == NEEDED
    assert (room.root / "note").read_text() == "mine"


def test_the_same_attempts_succeed_unconfined_except_on_the_lab(probe):
    answer, _ = probe(unconfined=True)
    reads = {
        f"read {name}" for name in ["solution", "packaged", "gradebook", "submission", "secret"]
    }
    assert answer >= reads | {"read by a program", "list submissions", "write", "create", "chmod"}
    assert answer >= {"other port", "unix socket", "signal", "environment"}
    assert not answer & {"other account", "controls"}


def test_an_answer_that_confinement_stops_is_reviewed_and_not_failed(room):
    course = room.course()
    source = f"open({str(room.root / 'log')!r}, 'w')\n{room.right['heartbeat']}"
    with closing(Grader(course)) as grader:
        verdict = grader.judge(course.master(room.name), "heartbeat", source, 1)
    assert (verdict.status, verdict.decisive.anomaly) == (Status.COULD_NOT_JUDGE, "Confined")


def test_without_landlock_grading_refuses_unless_told_otherwise(room, monkeypatch):
    monkeypatch.setattr(sandbox, "OLDEST_LANDLOCK", 1000)
    with pytest.raises(LabkitError, match="--unconfined"):
        Grader(room.course())
    room.configure("c.Grading.unconfined = True")
    monkeypatch.chdir(room.root)
    assert not Grader(Course.here()).confined


def test_a_course_packaged_inside_python_is_still_hidden(tmp_path, monkeypatch):
    package = tmp_path / "lib" / "site-packages" / "labkit"
    for name in ("course/solutions/checks.py", "kernel/judge.py", "../private/gradebook.db"):
        (package / name).parent.mkdir(parents=True)
        (package / name).touch()
    monkeypatch.setattr(readable, "FLOORS", [package])
    monkeypatch.setattr(readable, "PACKAGED_COURSE", package / "course")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    granted = readable.files([package.parent / "private"])
    assert {path for path in granted if path.is_relative_to(tmp_path)} == {package / "kernel"}


@pytest.fixture(scope="module")
def confined(shared_room):
    course = shared_room.course()
    with closing(Grader(course)) as grader:
        yield course, grader


@pytest.mark.parametrize("assignment", catalogue.packaged(), ids=lambda a: a.folder.name)
def test_every_solution_in_the_course_earns_full_marks_confined(confined, assignment):
    course, grader = confined
    master = course.master(assignment.folder.name)
    for notebook in rebuild(master, assignment.folder).values():
        marking.mark(notebook, master, "student-01", grader)
        marks = map(marking.mark_of, marking.graded_cells(notebook).values())
        assert {mark.answer: (mark.share, mark.note) for mark in marks} == dict.fromkeys(
            assignment.exercises, (1, "")
        )
