"""The parent of every server: it ends the server once nobody needs it, so none is orphaned.

It runs as a script, on the standard library alone, and leads the server's process group.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

PINNED = "pinned"
THROWAWAY = "throwaway"
IDLE_SECONDS = 600


def has_users(folder: Path) -> bool:
    """Whether the server was pinned, or a process that asked for it is still alive."""
    for user in (folder / "users").glob("*"):
        try:
            if user.name != PINNED:
                os.kill(int(user.name), 0)
            return True
        except OSError:
            user.unlink(missing_ok=True)
    return False


def keep(folder: Path, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # the server gets it too; wait for that
    server = subprocess.Popen(command)
    last_used = time.monotonic()
    while folder.exists() and time.monotonic() - last_used < IDLE_SECONDS:
        try:
            server.wait(timeout=1)
            break
        except subprocess.TimeoutExpired:
            if has_users(folder):
                last_used = time.monotonic()
            elif (folder / THROWAWAY).exists():
                break


if __name__ == "__main__":
    try:
        keep(Path(sys.argv[1]), sys.argv[2:])
    except OSError as error:
        print(error, flush=True)
    finally:
        os.killpg(0, signal.SIGKILL)
