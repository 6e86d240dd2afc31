"""Refuse an execution's name that AWS refuses. LocalStack checks only a state machine's."""

import re
from typing import Any

from localstack.aws.api.stepfunctions import InvalidName

from labengine.cloud.calls import Call, Proceed, intercept

FORBIDDEN = re.compile(r'[\s<>{}\[\]?*"#%\\^|~`$&,;:/\x00-\x1f\x7f-\x9f]')


@intercept("stepfunctions", "StartExecution", "StartSyncExecution")
def check_name(call: Call, proceed: Proceed) -> Any:
    if found := FORBIDDEN.search(name := call.params.get("name", "")):
        raise InvalidName(f"Invalid Name: {name!r} contains {found[0]!r}")
    return proceed()
