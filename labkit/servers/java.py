"""The command that runs a Java program with its jars."""

import subprocess
from pathlib import Path

from labengine.errors import LabError
from labengine.waiting import waiting_for
from labkit.servers import programs
from labkit.servers.jars import Jars

# Chosen for a quick start and little memory, not for throughput.
OPTIONS = (
    "-Xms32m",
    "-Xmx320m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
)


def command(jars: Jars, *arguments: str | Path) -> list[str | Path]:
    # Through javac, because running a source file takes a JDK and `java` may be a bare runtime.
    java = programs.require("javac").resolve().with_name("java")
    return [java, *OPTIONS, "-cp", jars.fetch() / "*", *arguments]


def run(jars: Jars, *arguments: str | Path, folder: Path | None = None) -> str:
    """Run a class or a source file to its end, and return what it printed."""
    whole, program = command(jars, *arguments), Path(arguments[0]).name
    with waiting_for(f"Java to run {program}"):
        ended = subprocess.run(whole, cwd=folder, capture_output=True, text=True, timeout=120)
    if ended.returncode:
        raise LabError(f"{program} failed.\n{ended.stdout}{ended.stderr}")
    return ended.stdout
