"""Keep objects in the lab's own folder. LocalStack shares one folder in /tmp among all users."""

import shutil
from pathlib import Path

from localstack.services.s3 import provider

provider.DEFAULT_S3_TMP_DIR = str(Path("tmp", "s3").absolute())
shutil.rmtree(provider.DEFAULT_S3_TMP_DIR, ignore_errors=True)  # what an earlier run left
