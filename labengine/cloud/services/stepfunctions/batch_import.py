"""LocalStack wants one enum from moto's Batch, whose package would load moto's EC2 and IAM too."""

import sys
from importlib.util import find_spec, module_from_spec

if spec := find_spec("moto.batch"):
    sys.modules.setdefault(spec.name, module_from_spec(spec))  # without running its __init__
