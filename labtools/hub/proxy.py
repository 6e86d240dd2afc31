"""JupyterHub's proxy, fit for a class. As it comes it carries ten requests at a time, for twenty
seconds each, and Validate, Autograde or a slow login takes one of those for longer."""

import sys

from configurable_http_proxy.cli import main
from tornado.httpclient import AsyncHTTPClient

OPTIONS = [
    f"--proxy-timeout={3600 * 1000}",
    "--no-x-forward",  # it would say "http" in place of what the web server with TLS has said
]

if __name__ == "__main__":
    AsyncHTTPClient.configure(None, max_clients=400)
    main([*OPTIONS, *sys.argv[1:]])
