"""Checks: how long each reference answer takes in a notebook, and the lab's memory over many."""

import statistics
from collections.abc import Iterator

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from benchmarks import Row, megabytes
from labengine.judge.judge import judge
from labkit.study import catalogue

TIMED = """
import time
from IPython.utils.capture import capture_output
times = []
for _ in range(2):
    start = time.perf_counter()
    with capture_output():
        check({name!r})
    times.append(time.perf_counter() - start)
print(*times)
"""


def in_a_notebook(assignment: catalogue.Assignment) -> Iterator[tuple[str, float, float]]:
    """Each exercise's first check, which may start a server, and its second."""
    answers = assignment.answer_cells()
    sources = ["from labkit import check"]
    for name, answer in answers.items():
        sources += [answer, TIMED.format(name=name)]
    notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
    NotebookClient(
        notebook,
        timeout=600,
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
        resources={"metadata": {"path": str(assignment.folder)}},
    ).execute()
    for name, cell in zip(answers, notebook.cells[2::2], strict=True):
        first, second = map(float, "".join(output.text for output in cell.outputs).split())
        yield name, first, second


def memory_over_checks() -> Iterator[Row]:
    names = ["first-message", "visibility-timeout", "fan-out", "s3-event-keys"]
    found = [catalogue.find(name, catalogue.packaged()) for name in names]
    pairs = [(a.exercises[n], a.answer_cells()[n]) for a, n in zip(found, names, strict=True)]
    sizes = []
    for count in range(1, 1001):
        assert judge(*pairs[count % len(pairs)], seed=count).passed
        if count in (100, 500, 1000):
            sizes.append(f"{megabytes('localstack'):.0f}")
    what = "The lab's memory after 100, 500 and 1,000 checks"
    yield Row(what, f"{', '.join(sizes)} MB", "300 MB, flat")


def measure() -> Iterator[Row]:
    yield from memory_over_checks()
    groups: dict[str, list[tuple[str, float, float]]] = {"lab": [], "real": []}
    for assignment in catalogue.packaged():
        for name, first, second in in_a_notebook(assignment):
            groups[assignment.exercises[name].clock].append((name, first, second))
            yield Row(f"`{name}`", f"{second:.2f} s; the first time {first:.2f} s")
    for clock, target in (("lab", "1 s; 5 s"), ("real", "10 s")):
        for column, which in ((2, "A check"), (1, "A kernel's first check, with any start-up")):
            times = sorted((float(timing[column]), timing[0]) for timing in groups[clock])
            median = statistics.median(time for time, _ in times)
            slowest = ", ".join(f"`{name}` {time:.1f} s" for time, name in times[:-4:-1])
            measured = f"median {median:.2f} s; slowest {slowest}"
            yield Row(
                f"{which}: {len(times)} on the {clock} clock", measured, target * (column - 1)
            )
