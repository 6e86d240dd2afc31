"""The capstone chapter itself, at a tenth of its size and in full, each in a new lab."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime

import nbformat
from nbclient import NotebookClient

from benchmarks import Row, megabytes, seconds
from labengine import processes
from labengine.accounts.localstack import LOCALSTACK
from labkit import paths

SIZE, THE_HOUR = "ORDERS = 50_000", "with_progress(arrivals"


def run_chapter(orders: int) -> tuple[float, float, float]:
    """Seconds for the chapter, seconds for its hour of orders, and the lab's peak megabytes."""
    folder = paths.course() / "notebooks"
    notebook = nbformat.read(folder / "23-capstone.ipynb", as_version=4)
    [size] = [cell for cell in notebook.cells if SIZE in cell.source]
    size.source = size.source.replace(SIZE, f"ORDERS = {orders}")
    client = NotebookClient(
        notebook,
        timeout=1800,
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
        resources={"metadata": {"path": str(folder)}},
    )

    processes.stop(LOCALSTACK.name)
    processes.ensure(LOCALSTACK)
    peak = 0.0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(seconds, client.execute)
        while wait([running], timeout=0.25).not_done:
            peak = max(peak, megabytes(LOCALSTACK.name))
    whole = running.result()

    [stamps] = [cell.metadata.execution for cell in notebook.cells if THE_HOUR in cell.source]
    began, ended = (datetime.fromisoformat(stamps[f"iopub.status.{s}"]) for s in ("busy", "idle"))
    return whole, (ended - began).total_seconds(), peak


def measure() -> Iterator[Row]:
    each = []
    for orders, time_target, memory_target in [(5_000, "", ""), (50_000, "40 s", "500 MB")]:
        whole, hour, peak = run_chapter(orders)
        each.append(hour / orders)
        yield Row(f"{orders:,} orders, the whole chapter", f"{whole:.1f} s", time_target)
        yield Row(f"{orders:,} orders, the hour alone", f"{hour:.1f} s")
        yield Row(f"{orders:,} orders, the lab's peak memory", f"{peak:.0f} MB", memory_target)
    yield Row("Time for each order, 50,000 against 5,000", f"{each[1] / each[0]:.2f}x", "1x")
