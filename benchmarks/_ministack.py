"""ministack, the fastest other emulator, to compare the lab with. It has its own environment."""

import subprocess
import sys
import venv
from pathlib import Path

from labengine import processes
from labengine.processes import Launch, Recipe, Server
from labengine.waiting import waiting_for

VERSION = "1.5.33"


def installed() -> Path:
    folder = Path(sys.prefix, "peers", f"ministack-{VERSION}")
    if not (program := folder / "bin" / "ministack").exists():
        venv.create(folder, clear=True, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", str(folder / "bin" / "python")]
        with waiting_for("pip to install ministack, once"):
            subprocess.run([*pip, "install", "--quiet", f"ministack=={VERSION}"], check=True)
    return program


def launch(server: Server) -> Launch:
    """As it comes, it listens on every interface, on further ports too, and looks for Docker."""
    return Launch(
        [installed()],
        {
            "BIND_HOST": "127.0.0.1",
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "DOCKER_HOST": f"unix://{server.folder / 'no-docker.sock'}",
            "GATEWAY_PORT": str(server.ports["aws"]),
            "TMPDIR": str(server.folder),
            "S3_DATA_DIR": str(server.folder / "s3"),
            "LOG_LEVEL": "WARNING",  # or it would pay for a line of log on each publish
        },
    )


MINISTACK = Recipe(
    "ministack",
    ["aws"],
    launch,
    lambda server: processes.listening(server.ports["aws"]),
    title="ministack",
)
