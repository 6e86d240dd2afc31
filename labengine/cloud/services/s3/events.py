"""S3 events spell keys as AWS does, and reach their target before the upload returns."""

from functools import partial
from typing import Any
from urllib.parse import quote_plus

from localstack.services.s3 import notifications
from localstack.utils.patch import patch

notifications.quote = partial(quote_plus, safe="/")


@patch(notifications.NotificationDispatcher._submit_notification, pass_target=False)
def notify_now(self: Any, notifier: Any, context: Any, config: Any) -> None:
    notifier.notify(context, config)
