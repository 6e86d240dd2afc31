"""The commands that a learner types, each in a new process, with the lab running."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import Row, seconds
from labkit.lab import Account
from labkit.study import catalogue
from labtools.workspace.workspace import Workspace

COMMANDS = (
    "check first-message first-message.py",
    "check heartbeat heartbeat.py",
    "progress",
    "reset 05-visibility-timeout",
    "env",
    "skip 60",
    "doctor",
)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Account() as account:
        Workspace(Path(folder)).update()
        for name in ("first-message", "heartbeat"):
            answer = catalogue.find(name, catalogue.packaged()).answer_cells()[name]
            Path(folder, f"{name}.py").write_text(answer)
        environment = os.environ | account.variables()
        for command in COMMANDS:
            words = [sys.executable, "-P", "-m", "labkit", *shlex.split(command)]
            run = partial(
                subprocess.run, words, cwd=folder, env=environment, capture_output=True, check=True
            )
            taken = statistics.median(seconds(run) for _ in range(5))
            yield Row(f"`labkit {command}`", f"{taken:.2f} s")
