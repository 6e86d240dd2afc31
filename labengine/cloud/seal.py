"""Keep LocalStack on this machine. As it comes, it binds every interface and calls its vendor."""

import ipaddress
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

LOOPBACK = "127.0.0.1"


def seal(port: int) -> None:
    """Call this before anything imports `localstack`. State goes under the working directory."""
    sys.addaudithook(refuse_outside_traffic)
    scratch = Path("tmp").absolute()
    scratch.mkdir(exist_ok=True)
    os.environ.update(
        FILESYSTEM_ROOT=str(Path("filesystem").absolute()),
        TMPDIR=str(scratch),
        CONFIG_DIR=str(scratch),
        GATEWAY_LISTEN=f"{LOOPBACK}:{port}",
        LOCALSTACK_HOST=f"{LOOPBACK}:{port}",
        SQS_ENDPOINT_STRATEGY="path",
        DISABLE_EVENTS="1",
        SKIP_SSL_CERT_DOWNLOAD="1",
        DNS_ADDRESS="0",
        OVERRIDE_IN_DOCKER="0",
        DOCKER_BRIDGE_IP=LOOPBACK,
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        BOTO_CONFIG=os.devnull,
        no_proxy="*",
    )


def seal_runtime() -> None:
    """Stop the traffic at its source, so that LocalStack does not even try."""
    from localstack.utils.aws import aws_stack
    from localstack.utils.catalog.catalog_loader import RemoteCatalogLoader

    def no_catalog(_: object) -> NoReturn:
        raise PermissionError("The lab does not contact LocalStack's vendor.")

    RemoteCatalogLoader._get_catalog_from_platform = no_catalog
    aws_stack.CACHE_S3_HOSTNAME_DNS_STATUS = False


def is_loopback(host: Any) -> bool:
    name = host.decode() if isinstance(host, bytes) else host
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def refuse_outside_traffic(event: str, args: tuple[Any, ...]) -> None:
    """An audit hook. It runs before the system call, so a refused packet is never sent."""
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        if args[1] is None:
            return
        host = args[1][0] if isinstance(args[1], tuple) else args[1]  # a path is Docker's socket
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = args[0]
    elif event == "socket.getnameinfo":
        host = args[0][0]
    else:
        return
    if not is_loopback(host):
        print(f"sealed: refused {event} {host!r}", flush=True)
        raise PermissionError(f"The lab is sealed: it does not reach {host!r}.")
