"""Each chapter from top to bottom in a new kernel, with the lab running and no broker started."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Row
from labengine import processes
from labengine.accounts.localstack import LOCALSTACK
from labkit import paths
from labtools.build.outputs import refresh

TARGETS = dict.fromkeys(["01", "02", "03", "18", "19", "20"], "60 s")


def measure() -> Iterator[Row]:
    processes.ensure(LOCALSTACK)
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(paths.course() / "notebooks", Path(scratch) / "notebooks")
        for chapter in sorted(copy.glob("[0-9]*.ipynb"))[:-1]:  # the capstone has its own
            target = TARGETS.get(chapter.stem[:2], "20 s")
            yield Row(chapter.stem, f"{refresh(chapter):.1f} s", target)
