"""Refuse JSONata, for which LocalStack would download Java, and its real-time test runner."""

import re
from typing import Any, NoReturn

from localstack.services.stepfunctions.asl.jsonata import jsonata

from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services import missing

JSONATA = re.compile(r'"QueryLanguage"\s*:\s*"JSONata"')


def refuse_jsonata(*_: Any) -> NoReturn:
    raise missing("JSONata or workflow variables", "Use JSONPath, which is the default.")


@intercept("stepfunctions", "CreateStateMachine", "UpdateStateMachine")
def only_jsonpath(call: Call, proceed: Proceed) -> Any:
    if JSONATA.search(call.params.get("definition", "")):
        refuse_jsonata()
    return proceed()


@intercept("stepfunctions", "TestState")
def refuse_test(call: Call, proceed: Proceed) -> Any:
    raise missing("stepfunctions TestState", "Start an execution instead.")


jsonata._JSONataJVMBridge.__init__ = refuse_jsonata
