"""The people at the far end of a topic: what reached their mailboxes and phones."""

from dataclasses import dataclass

import urllib3

from labengine.errors import LabError
from labkit.lab import Account

CHANNELS = {"email": "email", "email-json": "email", "sms": "text", "application": "push"}


@dataclass(frozen=True)
class Notice:
    time: float
    channel: str
    """ "email", "text" or "push"."""
    to: str
    """An address, a phone number or a device's token."""
    subject: str
    body: str
    link: str
    """What to visit, if this asks for a subscription to be confirmed."""


def notices(lab: Account, to: str | None = None) -> list[Notice]:
    """Every email, text and push that this account has sent, or those to one recipient."""
    found = []
    for event in lab.events("delivered", on=to):
        if channel := CHANNELS.get(event.detail.get("protocol", "")):
            texts = (event.detail.get(part, "") for part in ("subject", "body", "link"))
            found.append(Notice(event.time, channel, event.resource, *texts))
    return found


def click_confirm(lab: Account, address: str) -> None:
    """Do as the owner of a mailbox would: follow the link in the newest confirmation request."""
    links = [notice.link for notice in notices(lab, address) if notice.link]
    if not links:
        raise LabError(f"Nobody has asked {address} to confirm a subscription.")
    reply = urllib3.request("GET", links[-1], timeout=60)
    if reply.status != 200:
        raise LabError(f"The link sent to {address} did not work. {reply.data.decode()}")
