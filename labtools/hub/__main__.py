"""What JupyterHub runs as each user: their workspace, or an instructor's course, in JupyterLab."""

import os
import sys
from pathlib import Path

from labtools.workspace import workspace

OPTIONS = [
    "--KernelManager.transport=ipc",  # over TCP, any user could read a kernel's output
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def main() -> None:
    Path.home().chmod(0o700)
    root = Path.home() / "my-course"
    if not (root / "nbgrader_config.py").exists():
        own = workspace.Workspace(Path(workspace.DEFAULT).expanduser())
        own.update()
        workspace.remember(own)
        root = own.root
    os.chdir(root)
    command = [sys.executable, "-P", "-m", "jupyterhub.singleuser", *OPTIONS, *sys.argv[1:]]
    os.execv(sys.executable, command)


if __name__ == "__main__":
    main()
