"""Firehose delivers to S3 only. Its other ends need servers or a download of Java."""

from typing import Any

from labengine.cloud import roles
from labengine.cloud.calls import Call, Proceed, intercept
from labengine.cloud.services import missing


@intercept("firehose", "CreateDeliveryStream", "UpdateDestination")
def only_to_s3(call: Call, proceed: Proceed) -> Any:
    for name, settings in call.params.items():
        if name.startswith(("S3Destination", "ExtendedS3Destination")):
            if "RoleARN" in settings:
                roles.owner(settings["RoleARN"])
        elif name.endswith(("SourceConfiguration", "DestinationConfiguration", "Update")):
            raise missing(f"Firehose's {name}", "The lab delivers direct puts to S3.")
    return proceed()
