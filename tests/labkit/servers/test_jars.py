import os
import subprocess
import sys

import pytest

from labengine.errors import LabError
from labkit.servers.jars import Jars

SMALL = Jars("small", ("org.slf4j:slf4j-simple:1.7.36",))
FETCH = f"from labkit.servers.jars import Jars; print({SMALL!r}.fetch())"


def test_two_processes_share_one_download_despite_the_remains_of_a_broken_one(own_home):
    remains = own_home / "jars" / "small.partial" / "jars"
    remains.mkdir(parents=True)
    (remains / "half.jar").write_bytes(b"PK")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"LABKIT_PROGRESS": "1"}
    both = [
        subprocess.Popen([sys.executable, "-c", FETCH], env=environment, **options) for _ in "ab"
    ]
    outputs = [process.communicate(timeout=600) for process in both]

    assert [out for out, _ in outputs] == [f"{SMALL.folder}\n"] * 2
    assert sorted("Maven to fetch small" in progress for _, progress in outputs) == [False, True]
    names = sorted(jar.name for jar in SMALL.folder.iterdir())
    assert names == ["slf4j-api-1.7.36.jar", "slf4j-simple-1.7.36.jar"]
    assert not remains.parent.exists()


def test_a_failed_download_keeps_nothing_but_its_log(own_home, monkeypatch, capsys):
    monkeypatch.setenv("LABKIT_PROGRESS", "0")
    with pytest.raises(LabError, match="could not fetch broken.*broken.log"):
        Jars("broken", ("org.slf4j:slf4j-simple:",)).fetch()
    assert not [path for path in (own_home / "jars").iterdir() if path.is_dir()]
    assert "version" in (own_home / "jars" / "broken.log").read_text()
    assert capsys.readouterr() == ("", "")


def test_another_version_gets_another_folder():
    assert Jars("small", ("org.slf4j:slf4j-simple:2.0.20",)).folder != SMALL.folder
