"""Events reach their targets before PutEvents returns, and one that does not leaves a trace."""

import json
from contextlib import suppress
from typing import Any

from botocore.exceptions import ClientError
from localstack.aws.api import ServiceException
from localstack.services.events import provider, utils
from localstack.services.events.provider import EventsProvider
from localstack.services.events.target import TargetSender
from localstack.utils.patch import patch

from labengine.cloud import accounts, calls
from labengine.cloud.dates import LabDatetime
from labengine.timeline.labels import label


@patch(EventsProvider._process_rules)
def only_if_enabled(original: Any, self: Any, rule: Any, *args: Any) -> None:
    if rule.state != "DISABLED":
        original(self, rule, *args)


@patch(TargetSender.process_event)
def report_failure(original: Any, self: Any, event: Any, trace_header: Any) -> None:
    try:
        if self.target.get("Input") == "{}":  # which LocalStack takes for nothing to send
            self.send_event({}, trace_header)
        else:
            original(self, event, trace_header)
    except ClientError as error:
        body, code = json.dumps(event), error.response["Error"]["Code"]
        kind = "denied" if (self.service, code) == ("sqs", "AccessDenied") else "undelivered"
        about = (self.arn.rpartition(":")[2], event.get("id", ""), label(body))
        accounts.BY_ID[self.account_id].trace.record(kind, "EventBridge", *about, error=code)
        if dead_letters := self.target.get("DeadLetterConfig", {}).get("Arn"):
            url = "/queue/" + "/".join(dead_letters.split(":")[3:])
            with suppress(ServiceException):
                params = {"QueueUrl": url, "MessageBody": body}
                calls.invoke("sqs", "SendMessage", params, source_arn=self.rule_arn)


provider.start_worker_thread = lambda deliver, params, **_: deliver(params)
utils.datetime = LabDatetime
