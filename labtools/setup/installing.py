"""Work out which system packages are missing, and the command that installs them."""

import os
import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from labkit.servers.programs import PROGRAMS, SystemProgram, locate

APT_SCRIPT = Path(__file__).with_name("apt-install.sh")
BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


@dataclass(frozen=True)
class Plan:
    command: list[str]
    explanation: str


def browser() -> str | None:
    """The browser that the course's own tests drive."""
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def missing(*, for_tests: bool = False) -> dict[str, SystemProgram]:
    programs = {name: program for name, program in PROGRAMS.items() if not locate(name)}
    if for_tests and not browser():
        programs["chromium"] = SystemProgram(
            "chromium-browser" if _ubuntu() else "chromium", "chromium"
        )
    if for_tests and sys.platform == "linux" and not shutil.which("bwrap"):
        programs["bwrap"] = SystemProgram("bubblewrap", "bubblewrap")
    return programs


def plan(programs: list[SystemProgram]) -> Plan | None:
    """None where there is neither apt nor Homebrew."""
    if sys.platform == "linux" and shutil.which("apt-get"):
        packages = list(dict.fromkeys(program.apt for program in programs))
        return Plan(
            ["sudo"] * (os.geteuid() != 0) + ["/bin/sh", str(APT_SCRIPT), *packages],
            f"That runs `apt-get install {' '.join(packages)}` and leaves no service running.",
        )
    if shutil.which("brew"):
        packages = list(dict.fromkeys(program.brew for program in programs))
        return Plan(["brew", "install", *packages], "Homebrew starts no service.")
    return None


def _ubuntu() -> bool:
    try:
        return platform.freedesktop_os_release()["ID"] == "ubuntu"
    except OSError:
        return False
