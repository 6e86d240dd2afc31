"""A plugin that makes version 1 of the `aws` command honour AWS_ENDPOINT_URL.

For SQS and a few other services it would use a real AWS host instead. This module imports nothing
of ours, so that the command does not load a second copy of botocore.
"""

import os
from typing import Any


def awscli_initialize(events: Any) -> None:
    events.register("top-level-args-parsed", use_the_lab)


def use_the_lab(parsed_args: Any, **_: Any) -> None:
    parsed_args.endpoint_url = parsed_args.endpoint_url or os.environ["AWS_ENDPOINT_URL"]
