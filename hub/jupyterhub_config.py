"""JupyterHub for a class. Run it as root; docs/hub.md has the steps.

Each person is a Unix account in the group `decoupled`, with a network of their own. The hub listens
on loopback: put a web server with TLS in front of it.
"""

from pathlib import Path

from labkit.classroom.hub import configure

c = configure(get_config(), settings=Path(__file__).resolve().parent)  # noqa: F821
