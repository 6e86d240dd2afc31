"""The variables that point a process at the lab and away from real AWS."""

import os
import shutil
import sysconfig
import zlib
from contextlib import suppress
from pathlib import Path

from labengine import paths

REGION = "us-east-1"
CREDENTIALS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


def variables(endpoint: str) -> dict[str, str]:
    """What boto3 and `aws` need besides credentials. Unset `foreign_variables()` first."""
    exempt = os.environ.get("no_proxy", os.environ.get("NO_PROXY", "")).split(",")
    no_proxy = (
        "*" if "*" in exempt else ",".join(filter(None, dict.fromkeys([*exempt, "127.0.0.1"])))
    )
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_CONFIG_FILE": str(Path(__file__).with_name("aws.cfg")),
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "BOTO_CONFIG": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_PAGER": "",
        "no_proxy": no_proxy,
        "NO_PROXY": no_proxy,
        "PATH": _path_with_our_aws(),
    }


def _path_with_our_aws() -> str:
    path, found = os.environ.get("PATH", os.defpath), shutil.which("aws")
    if found and Path(found).resolve() == _our_aws().resolve():
        return path
    return f"{aws_folder()}{os.pathsep}{path}"


def aws_folder() -> Path:
    """A folder for PATH that holds `aws` alone, so that `python` and `pip` stay the user's own."""
    ours = _our_aws()
    folder = paths.home() / "commands" / f"{zlib.crc32(bytes(ours)):08x}"
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "aws").symlink_to(ours)
    return folder


def _our_aws() -> Path:
    """Only the `aws` installed with labkit can load the plugin that aws.cfg names."""
    return Path(sysconfig.get_path("scripts"), "aws")


def foreign_variables() -> list[str]:
    """Profiles, keys, roles and per-service endpoints: any of them could lead to real AWS."""
    return [name for name in os.environ if name.startswith("AWS_") and name != "AWS_CA_BUNDLE"]
