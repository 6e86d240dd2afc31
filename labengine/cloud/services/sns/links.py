"""Serve the links in SNS's messages, which need no credentials: confirm, leave, the certificate.

Each is a route of its own, for every method, so that no such request can reach a service.
"""

import re
from typing import Any

from localstack.aws.api import ServiceException
from localstack.http import Response
from localstack.services.edge import ROUTER
from localstack.services.sns import publisher
from localstack.services.sns.constants import SNS_CERT_ENDPOINT
from localstack.utils.patch import patch

from labengine.cloud import calls, guard
from labengine.cloud.services.sns import confirmation, signing, store_of

LINKS = "/_aws/sns"


@patch(publisher.create_subscribe_url)
def subscribe_url(original: Any, base: str, *args: str) -> str:
    return original(base + LINKS, *args)


@patch(publisher.create_unsubscribe_url)
def unsubscribe_url(original: Any, base: str, *args: str) -> str:
    return original(base + LINKS, *args)


def follow(request: Any) -> Any:
    query = request.args
    try:
        if query.get("Action") == "Unsubscribe":
            return Response(leave(query.get("SubscriptionArn", "")))
        confirmation.confirm(query.get("TopicArn", ""), query.get("Token", ""))
    except ServiceException as error:
        return Response(error.message, 400)
    return Response("Subscription confirmed.")


def leave(subscription_arn: str) -> str:
    store = store_of(subscription_arn)
    if store and subscription_arn in store.subscriptions:
        params = {"SubscriptionArn": subscription_arn}
        calls.invoke("sns", "Unsubscribe", params, source_arn=subscription_arn)
    return "Subscription removed."


def certificate(request: Any) -> Any:
    return Response(signing.CERTIFICATE)


for _path, _view in [(f"{LINKS}/", follow), (SNS_CERT_ENDPOINT, certificate)]:
    ROUTER.add(_path, _view)
    guard.PUBLIC.append(re.compile(re.escape(_path) + r"\?.*"))
