"""What a hub's configuration uses: `configure`, and this module as its spawner's command."""

import os
import runpy
import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def configure(c: Any, settings: Path) -> Any:
    """`settings` is the folder with everyone's nbgrader_config.py."""
    programs = Path(sys.executable).parent
    c.JupyterHub.bind_url = "http://127.0.0.1:8000"
    c.ConfigurableHTTPProxy.command = [sys.executable, "-P", "-m", "labtools.hub.proxy"]
    c.PAMAuthenticator.allowed_groups = {"decoupled"}

    c.JupyterHub.spawner_class = "labtools.hub.spawner.OwnNetworkSpawner"
    c.Spawner.cmd = [sys.executable, "-P", "-m", "labkit.classroom.hub"]
    c.Spawner.environment = {
        "PATH": os.pathsep.join([str(programs), "/usr/local/bin", os.defpath]),
        "JUPYTER_CONFIG_PATH": str(settings),
    }
    # A whole class logs in at the start of a lesson.
    c.Spawner.start_timeout = c.Spawner.http_timeout = 300
    import_module("labtools.hub.downloads").share()
    return c


if __name__ == "__main__":
    runpy.run_module("labtools.hub", run_name="__main__")
