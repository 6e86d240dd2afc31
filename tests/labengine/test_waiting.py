"""A long wait is explained. The program here waits until its test has seen that."""

import os
import pty
import subprocess
import sys

import nbformat
from nbclient import NotebookClient

WAIT_FOR_INPUT = """
from labengine.waiting import waiting_for
with waiting_for("the order"), waiting_for("the kettle: 3 cups so far"):
    input()
with waiting_for("nothing"):
    print("tea")
"""
SHOWING = os.environ | {"LABKIT_PROGRESS": "1"}


def start(stderr):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
    return subprocess.Popen([sys.executable, "-c", WAIT_FOR_INPUT], env=SHOWING, **pipes)


def test_a_log_gets_one_line_for_a_long_wait_and_standard_output_gets_none():
    program = start(subprocess.PIPE)
    while (line := program.stderr.readline()) == b"Waiting for the order...\n":
        pass  # it is a moment older
    assert line == b"Waiting for the kettle...\n"
    assert program.communicate(b"\n") == (b"tea\n", b"")


def test_a_terminal_shows_a_line_that_goes_when_the_wait_does():
    screen, terminal = pty.openpty()
    program, shown = start(terminal), b""
    while b"Waiting for the kettle: 3 cups so far (" not in shown:
        shown += os.read(screen, 1000)
    program.communicate(b"\n")
    os.write(terminal, b"$")
    while not shown.endswith(b"$"):
        shown += os.read(screen, 1000)
    assert shown.endswith(b"\r\x1b[K$") and b"\n" not in shown


CELLS = [
    "import time, boto3\nfrom labkit import Lab\nLab()\nsqs = boto3.client('sqs')\n"
    "url = sqs.create_queue(QueueName='q')['QueueUrl']",
    "print('Messages' in sqs.receive_message(QueueUrl=url, WaitTimeSeconds=3))",
    "print('boiling')\ntime.sleep(3)  # the kettle",
]


def test_a_cell_names_its_long_poll_or_its_slow_line_and_keeps_no_trace_of_that():
    cells, shown = list(map(nbformat.v4.new_code_cell, CELLS)), ["" for _ in CELLS]

    class Watched(NotebookClient):
        def process_message(self, message, cell, cell_index):
            if message["msg_type"] == "update_display_data":
                shown[cell_index] += message["content"]["data"].get("text/plain", "")
            return super().process_message(message, cell, cell_index)

    Watched(nbformat.v4.new_notebook(cells=cells)).execute(env=SHOWING)
    assert "Waiting for a message (a long poll)" in shown[1]
    assert "Waiting for line 2: time.sleep(3)  # the kettle" in shown[2]
    left = [output.get("text") or output.get("data") for cell in cells for output in cell.outputs]
    assert list(filter(None, left)) == ["False\n", "boiling\n"]
