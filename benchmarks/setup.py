"""From a fresh clone to a first message, and from `labkit start` to JupyterLab."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Row, seconds
from labkit import paths
from labtools.build.browser import started


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run(["git", "clone", "--quiet", paths.course(), folder / "clone"], check=True)
        script = folder / "clone" / "course"
        environment = {
            **os.environ,
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTHONPATH": "",
            "LABKIT_HOME": str(folder / "home"),
            "PIP_CACHE_DIR": str(folder / "pip"),
            "UV_CACHE_DIR": str(folder / "uv"),
        }

        def course(*args: str) -> float:
            command = [str(script), *args]
            return seconds(
                lambda: subprocess.run(command, env=environment, capture_output=True, check=True)
            )

        first = course("doctor")  # which sends and receives a message
        yield Row("Fresh clone to a first message, nothing cached", f"{first:.0f} s", "180 s")
        again = statistics.median(course("--help") for _ in range(5))
        yield Row("`./course --help`, once set up", f"{again:.2f} s")
        for what in ("a new workspace", "an existing workspace"):
            start = time.perf_counter()
            with started(folder / "mine", [script], env=environment):
                ready = time.perf_counter()
            yield Row(f"`./course` to the lab and JupyterLab, {what}", f"{ready - start:.1f} s")
        yield Row("Ctrl-C to everything stopped", f"{time.perf_counter() - ready:.1f} s")
