"""Queue asynchronous invocations and their retries on the account's clock, with no poller."""

from functools import partial
from typing import Any

from localstack.services.lambda_.invocation import event_manager, lambda_service
from localstack.services.lambda_.invocation.event_manager import LambdaEventManager, Poller
from localstack.utils.patch import patch

from labengine.cloud import accounts, work
from labengine.cloud.dates import LabDatetime


class EventQueue:
    """Takes the place of the SQS client in which LocalStack keeps one version's events."""

    def __init__(self, version: Any) -> None:
        self._version = version

    def send_message(self, MessageBody: str, DelaySeconds: int = 0, **_: Any) -> None:
        if account := accounts.BY_ID.get(self._version.id.account):
            work.later(account, DelaySeconds, partial(self._deliver, MessageBody))

    def delete_message(self, **_: Any) -> None:
        """An event is handed over once, so there is nothing to delete."""

    def _deliver(self, body: str) -> None:
        if manager := _managers.get(self._version.qualified_arn):
            Poller(manager.version_manager, "").handle_message({"Body": body, "ReceiptHandle": ""})


_managers: dict[str, Any] = {}


def start(self: Any) -> None:
    _managers[self.version_manager.function_arn] = self


LambdaEventManager.start = start
LambdaEventManager.stop = lambda self: _managers.pop(self.version_manager.function_arn, None)
event_manager.get_sqs_client = EventQueue
event_manager.datetime = lambda_service.datetime = LabDatetime


@patch(Poller.process_dead_letter_queue)
def give_a_reason(original: Any, self: Any, invocation: Any, response: Any) -> None:
    """SQS refuses an empty attribute, so an error with no message would lose the event."""
    error = response or {"errorType": "Rate Exceeded."}
    original(self, invocation, {"errorMessage": error.get("errorMessage") or error["errorType"]})
