import subprocess
import sys

import pytest

START = """
import asyncio
from labtools.hub.spawner import OwnNetworkSpawner
asyncio.run(OwnNetworkSpawner().start())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="a hub runs on Linux")
def test_without_the_right_to_make_networks_no_server_starts():
    without_rights = ["unshare", "--user", sys.executable, "-c", START]
    done = subprocess.run(without_rights, capture_output=True, text=True)
    assert "This hub can't give you a network of your own" in done.stderr
