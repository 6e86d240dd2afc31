"""Where the lab keeps its state."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder for state, logs and caches. Only its owner can enter it."""
    path = Path(os.environ.get("LABKIT_HOME") or platformdirs.user_state_dir("labkit"))
    path = path.expanduser().absolute()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
