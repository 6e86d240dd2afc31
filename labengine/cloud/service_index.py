"""Build LocalStack's index of AWS's APIs in a process that then ends.

Building it loads every service model, which would stay in the lab's memory: about 300 MB.
"""

import multiprocessing
from pathlib import Path

from localstack import config
from localstack.aws import spec


def build_once() -> None:
    """Call this before any thread starts, since it forks."""
    index = Path(config.dirs.cache, spec._get_catalog_filename())
    if index.exists():
        return
    unfinished = index.with_suffix(".new")
    builder = multiprocessing.get_context("fork").Process(
        target=spec.build_service_index_cache, args=[unfinished]
    )
    builder.start()
    builder.join()
    if builder.exitcode == 0:
        unfinished.replace(index)
