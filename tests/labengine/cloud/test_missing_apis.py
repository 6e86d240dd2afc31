import pytest
from botocore.exceptions import ClientError


@pytest.mark.parametrize(
    ("service", "operation", "words"),
    [
        ("mq", "list_brokers", "the mq service"),
        ("apigatewayv2", "get_apis", "the apigatewayv2 service"),
        ("scheduler", "list_schedules", "the scheduler service"),
        ("events", "list_endpoints", "events ListEndpoints"),
    ],
)
def test_an_api_that_the_lab_lacks_says_so_on_the_first_try(lab, service, operation, words):
    with pytest.raises(ClientError, match=f"The lab does not have {words}. It exists on AWS") as e:
        getattr(lab.client(service), operation)()
    assert e.value.response["ResponseMetadata"]["RetryAttempts"] == 0
