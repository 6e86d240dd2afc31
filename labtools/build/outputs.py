"""Run a notebook and save its outputs in a form that reads well with no kernel."""

import os
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from labengine.errors import LabkitError
from labkit.views.widget import WIDGET_VIEW

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def reproducible_environment() -> dict[str, str]:
    """What saved outputs assume: seed 0, silent downloads, and this environment's `aws`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {"LABKIT_SEED": "0", "LABKIT_PROGRESS": "0", "PATH": path}


def refresh(path: Path) -> float:
    """Rewrite the notebook with the outputs of a real run. Returns the seconds it took."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=600,
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    )
    start = time.perf_counter()
    try:
        client.execute(env={**os.environ, **reproducible_environment()})
    except CellExecutionError as error:
        raise LabkitError(f"{path} was not saved.\n{error}") from None
    seconds = time.perf_counter() - start
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
    notebook.metadata = nbformat.from_dict(METADATA)
    nbformat.write(notebook, path)
    return seconds
