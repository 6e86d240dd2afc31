"""An execution ends when its history is full, as on AWS, or when its account is deleted."""

from typing import Any

from localstack.services.stepfunctions.asl.component.state.state import CommonStateField
from localstack.services.stepfunctions.backend.models import sfn_stores
from localstack.utils.patch import patch

from labengine.cloud import accounts

LONGEST_HISTORY = 25_000


@patch(CommonStateField._eval_body)
def limit_history(original: Any, self: Any, env: Any) -> None:
    if len(env.event_manager._history_event_list) >= LONGEST_HISTORY:
        raise OverflowError(f"The execution reached {LONGEST_HISTORY} history events")
    original(self, env)


def stop_executions(account: accounts.AccountState) -> None:
    for store in list(sfn_stores.get(account.id, {}).values()):
        for execution in list(store.executions.values()):
            execution.publish_execution_status_change_event = lambda: None
            if execution.exec_worker and execution.exec_worker.env:
                execution.stop(execution.start_date, None, None)


accounts.CLEANUPS.append(stop_executions)
