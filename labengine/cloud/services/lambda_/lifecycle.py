"""A function is ready as soon as it is created, and goes entirely when its account does."""

from concurrent.futures import Executor, Future
from typing import Any

from localstack.services.lambda_.invocation import version_manager
from localstack.services.lambda_.invocation.assignment import AssignmentService
from localstack.services.lambda_.invocation.lambda_service import LambdaService
from localstack.services.lambda_.invocation.models import lambda_stores
from localstack.utils.patch import patch

from labengine.cloud import accounts, services


class AtOnce(Executor):
    def submit(self, task: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        done: Future[Any] = Future()
        done.set_result(task(*args, **kwargs))
        return done


@patch(LambdaService.__init__)
def work_in_the_call(original: Any, self: Any) -> None:
    original(self)
    self.task_executor = AtOnce()


@patch(AssignmentService.stop_environments_for_version)
def forget_environments(original: Any, self: Any, manager_id: str) -> None:
    original(self, manager_id)
    self.environments.pop(manager_id, None)


def delete_functions(account: accounts.AccountState) -> None:
    for region, store in list(lambda_stores.get(account.id, {}).items()):
        provider = services.require("lambda")._provider
        for uuid in list(store.event_source_mappings):
            provider.esm_workers.pop(uuid, None)
        service = provider.lambda_service
        for function in list(store.functions.values()):
            for version in list(function.versions.values()):
                service.stop_version(version.qualified_arn)
                version.config.code.destroy()
        service.counting_service.on_demand_concurrency_trackers.pop((account.id, region), None)
        service.counting_service.provisioned_concurrency_trackers.pop((account.id, region), None)


# LocalStack starts a thread after each invocation, for a metric, and never lets go of it.
version_manager.start_thread = lambda *args, **kwargs: None
accounts.CLEANUPS.append(delete_functions)
