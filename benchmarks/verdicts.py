"""Whether verdicts depend on the seed or on a busy machine.

Every known answer of the first four assignments, or of those in VERDICTS, is judged with 20 seeds
while a spinning process occupies each core.
"""

import os
import subprocess
import sys
from collections.abc import Iterator

from benchmarks import Row
from labtools.verify.known_answers import verify_all

FIRST_FOUR = "00-welcome 04-queues 05-visibility-timeout 13-fan-out"
SEEDS = range(20)


def measure() -> Iterator[Row]:
    spin = [
        sys.executable,
        "-c",
        "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass",
    ]
    spinners = [subprocess.Popen(spin) for _ in range(os.cpu_count() or 1)]
    try:
        reports = list(verify_all(os.environ.get("VERDICTS", FIRST_FOUR).split(), SEEDS, None))
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    verdicts = sum(report.right + report.wrong + 1 for report in reports) * len(SEEDS)
    unexpected = sum(len(report.problems) for report in reports)
    what = f"Unexpected verdicts: {len(reports)} exercises, 20 seeds, every core loaded"
    yield Row(what, f"{unexpected} of {verdicts:,}", "0")
