"""The hub's proxy, in front of a server that is slow to reply."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from labengine.processes.ports import free_ports, listening


@pytest.mark.parametrize(
    ("students", "seconds"), [(30, 0), pytest.param(1, 22, marks=pytest.mark.deep)]
)
def test_it_carries_a_whole_class_at_once_for_as_long_as_it_takes(students, seconds):
    everyone = threading.Barrier(students, timeout=120)

    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            everyone.wait()
            time.sleep(seconds)
            self.send_response(200)
            self.end_headers()

    def ask(_):
        connection = HTTPConnection("127.0.0.1", ports["public"], timeout=300)
        connection.request("GET", "/")
        with connection.getresponse() as reply:
            return reply.status

    ports = free_ports(["public", "api"], {})
    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        server.socket.listen(students)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [sys.executable, "-m", "labtools.hub.proxy"]
        command += ["--ip=127.0.0.1", f"--port={ports['public']}"]
        command += ["--api-ip=127.0.0.1", f"--api-port={ports['api']}"]
        command += [f"--default-target=http://127.0.0.1:{server.server_port}"]
        with subprocess.Popen(command) as proxy, ThreadPoolExecutor(students) as pool:
            try:
                while not listening(ports["public"]):
                    assert proxy.poll() is None
                    time.sleep(0.05)
                assert list(pool.map(ask, range(students))) == [200] * students
            finally:
                proxy.terminate()
                server.shutdown()
