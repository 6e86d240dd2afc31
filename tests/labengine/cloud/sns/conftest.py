import pytest

from labkit.cafe.endpoint import Endpoint


@pytest.fixture
def topic(sns):
    return sns.create_topic(Name="news")["TopicArn"]


@pytest.fixture
def endpoint():
    with Endpoint("hook") as server:
        yield server
