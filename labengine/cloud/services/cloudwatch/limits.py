"""Refuse what CloudWatch refuses and its API's model states only in prose."""

from typing import Any

from localstack.aws.api.cloudwatch import InvalidParameterValueException

from labengine.cloud.calls import Call, Proceed, intercept

MOST_DATA, MOST_VALUES = 1000, 150
SHORT_PERIODS = (1, 5, 10, 20, 30)


@intercept("cloudwatch", "PutMetricData")
def check_data(call: Call, proceed: Proceed) -> Any:
    data = call.params.get("MetricData", [])
    if len(data) > MOST_DATA or any(len(datum.get("Values", [])) > MOST_VALUES for datum in data):
        raise InvalidParameterValueException(
            f"MetricData has at most {MOST_DATA} members, each with at most {MOST_VALUES} Values."
        )
    return proceed()


@intercept("cloudwatch", "GetMetricStatistics")
def check_period(call: Call, proceed: Proceed) -> Any:
    if (period := call.params.get("Period", 60)) % 60 and period not in SHORT_PERIODS:
        raise InvalidParameterValueException(
            f"The parameter Period must be a multiple of 60, or one of {SHORT_PERIODS}."
        )
    return proceed()
