"""JupyterHub for a class. Run it as root; docs/instructors-guide.md has the steps.

Each student is a Unix account in the group `decoupled`, which is what keeps their labs and their
work apart. The hub listens on loopback: put a web server with TLS in front of it.
"""

import os
import sys
from pathlib import Path

c = get_config()  # noqa: F821
programs = Path(sys.executable).parent

c.JupyterHub.bind_url = "http://127.0.0.1:8000"
c.ConfigurableHTTPProxy.command = [str(programs / "configurable-http-proxy")]
c.PAMAuthenticator.allowed_groups = {"decoupled"}

c.Spawner.cmd = [sys.executable, "-P", "-m", "labkit.classroom.hub"]
c.Spawner.environment = {
    "PATH": f"{programs}{os.pathsep}{os.defpath}",
    "JUPYTER_CONFIG_PATH": str(Path(__file__).resolve().parent),  # for nbgrader_config.py
}
# A whole class logs in at the start of a lesson.
c.Spawner.start_timeout = c.Spawner.http_timeout = 300
