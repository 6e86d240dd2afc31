"""Where the lab keeps its state."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from labengine.errors import LabError

LEAST_ROOM = 2**20


def home() -> Path:
    """The folder for state, logs and caches. Only its owner can enter it."""
    path = Path(os.environ.get("LABKIT_HOME") or platformdirs.user_state_dir("labkit"))
    path = path.expanduser().absolute()
    with _explained(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def writable_home() -> Path:
    """The same, once a trial has shown that it is neither read-only nor full."""
    with _explained(path := home()), tempfile.TemporaryFile(dir=path) as trial:
        trial.write(bytes(LEAST_ROOM))
    return path


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LabError(
            f"The lab can't write to {path} ({error.strerror}): "
            "mend that, or set LABKIT_HOME to another folder."
        ) from None
