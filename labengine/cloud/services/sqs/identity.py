"""Tell messages apart. LocalStack orders them by time and equates them by id, which scrambles
order under a stopped clock and collapses the two copies of a duplicate."""

import itertools
from typing import Any

from localstack.services.sqs.models import SqsMessage
from localstack.utils.patch import patch

from labengine.timeline.labels import label

_serials = itertools.count()


@patch(SqsMessage.__init__)
def number(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    self.serial = next(_serials)
    self.label = label(self.message["Body"])


def comes_before(self: Any, other: Any) -> bool:
    return (self.priority, self.serial) < (other.priority, other.serial)


SqsMessage.copy = 0
SqsMessage.__lt__ = comes_before
SqsMessage.__eq__ = object.__eq__
SqsMessage.__hash__ = object.__hash__
