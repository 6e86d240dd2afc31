"""Start LocalStack. The seal comes first: importing LocalStack already reads its settings."""

import os
from pathlib import Path

from labengine.cloud.seal import seal
from labengine.confine import sandbox

sandbox.enter_as_lab(Path.cwd())
seal(port=int(os.environ["LAB_PORT"]))

from labengine.cloud.boot import boot  # noqa: E402

boot()
