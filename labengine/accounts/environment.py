"""The variables that point a process at the lab and away from real AWS."""

import os
import shutil
import sysconfig
from pathlib import Path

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
    """Only the `aws` installed with labkit can load the plugin that aws.cfg names."""
    path, scripts = os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")
    ours = shutil.which("aws", path=scripts)
    return path if shutil.which("aws") == ours or not ours else scripts + os.pathsep + path


def foreign_variables() -> list[str]:
    """Profiles, keys, roles and per-service endpoints: any of them could lead to real AWS."""
    return [name for name in os.environ if name.startswith("AWS_") and name != "AWS_CA_BUNDLE"]
