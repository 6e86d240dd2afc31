"""`labkit build`, on a copy of the course."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Row, seconds
from labkit import paths
from labtools.build import site
from labtools.build.release import release


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "course")
        shutil.copytree(paths.course(), root, ignore=shutil.ignore_patterns(".venv", ".git"))
        yield Row("Regenerate `exercises/`", f"{seconds(lambda: release(root)):.1f} s")
        taken = seconds(lambda: site.build(root))
        pages = [p for p in root.glob("site/**/*.html") if "_static" not in p.parts]
        yield Row(f"Build the site ({len(pages)} pages)", f"{taken:.1f} s")
