"""boto3 clients for the lab. They ignore the user's AWS settings, and change none of them."""

import os
import threading
from functools import cache
from typing import Any

import boto3
import botocore.session
from botocore.config import Config
from botocore.configprovider import BOTOCORE_DEFAUT_SESSION_VARIABLES

from labengine.accounts.environment import REGION

_lock = threading.Lock()  # a session is not thread-safe


def client(service: str, endpoint: str, key: str, secret: str, token: str, **options: Any) -> Any:
    config = Config(proxies={}).merge(options.pop("config", None) or Config())
    fixed = {"endpoint_url": endpoint, "region_name": REGION, "verify": False, "config": config}
    fixed |= {"aws_access_key_id": key, "aws_secret_access_key": secret, "aws_session_token": token}
    with _lock:
        return _isolated().client(service, **options | fixed)


def from_environment() -> boto3.Session:
    """An ordinary session. It shares the service models that are already parsed."""
    session = botocore.session.Session()
    with _lock:
        session.register_component("data_loader", _isolated()._loader)
    return boto3.Session(botocore_session=session)


@cache
def _isolated() -> boto3.Session:
    """Every setting has its default: none comes from a variable, a profile or a file."""
    settings = {
        name: (None, None, os.devnull if name.endswith("_file") else default, convert)
        for name, (_, _, default, convert) in BOTOCORE_DEFAUT_SESSION_VARIABLES.items()
    }
    return boto3.Session(botocore_session=botocore.session.Session(session_vars=settings))
