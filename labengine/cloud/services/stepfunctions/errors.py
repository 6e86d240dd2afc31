"""No Retry or Catch takes States.Runtime, and only one that names it States.DataLimitExceeded."""

from typing import Any

from localstack.services.stepfunctions.asl.component.common.error_name.error_equals_decl import (
    ErrorEqualsDecl,
)
from localstack.services.stepfunctions.asl.component.state.state_execution.execute_state import (
    ExecutionState,
)
from localstack.services.stepfunctions.asl.component.state.state_execution.state_task import (
    state_task_lambda,
)
from localstack.services.stepfunctions.asl.utils.json_path import NoSuchJsonPathError
from localstack.utils.patch import patch


@patch(ErrorEqualsDecl._eval_body)
def spare_terminal_errors(original: Any, self: Any, env: Any) -> None:
    """The error is on top of the stack, and whether it matches takes its place."""
    name = getattr(env.stack[-1], "error_name", None)
    if name == "States.Runtime":
        env.stack[-1] = False
    elif name == "States.DataLimitExceeded":
        env.stack[-1] = any(listed.error_name == name for listed in self.error_names)
    else:
        original(self, env)


@patch(state_task_lambda.StateTaskLambda._from_error)
def name_faulty_path(original: Any, self: Any, env: Any, ex: Exception) -> Any:
    """LocalStack would blame the function, whose errors can be caught."""
    name_error = ExecutionState._from_error if isinstance(ex, NoSuchJsonPathError) else original
    return name_error(self, env=env, ex=ex)
