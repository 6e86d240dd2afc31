from http.client import HTTPConnection

import urllib3

from labkit.cafe.functions import role
from labkit.cafe.queues import make_queue
from labkit.lab import Account

FORM = "application/x-www-form-urlencoded"


def api_into_queue(lab, owner):
    """The URL of an API in `lab` that sends to the queue named orders in `owner`."""
    make_queue(owner.client("sqs"), "orders")
    gateway = lab.client("apigateway")
    api = gateway.create_rest_api(name="cafe")
    method = {"restApiId": api["id"], "resourceId": api["rootResourceId"], "httpMethod": "POST"}
    gateway.put_method(**method, authorizationType="NONE")
    gateway.put_integration(
        **method,
        type="AWS",
        integrationHttpMethod="POST",
        uri=f"arn:aws:apigateway:{lab.region}:sqs:path/{owner.account_id}/orders",
        credentials=role(lab),
        requestParameters={"integration.request.header.Content-Type": f"'{FORM}'"},
        requestTemplates={
            "application/json": "Action=SendMessage&MessageBody=$util.urlEncode($input.body)"
        },
    )
    gateway.put_method_response(**method, statusCode="202")
    gateway.put_integration_response(**method, statusCode="202")
    gateway.create_deployment(restApiId=api["id"], stageName="live")
    return f"{lab.endpoint}/_aws/execute-api/{api['id']}/live/"


def test_a_post_with_no_credentials_lands_in_the_queue(lab):
    reply = urllib3.request("POST", api_into_queue(lab, lab), json={"drink": "tea & milk"})
    assert reply.status == 202
    assert [held.body for held in lab.peek("orders")] == ['{"drink":"tea & milk"}']


def test_an_api_cannot_send_to_another_accounts_queue(lab):
    with Account("stopped") as other:
        urllib3.request("POST", api_into_queue(lab, other), json={})
        assert other.peek("orders") == []


def test_an_api_goes_with_its_account():
    with Account("stopped") as lab:
        url = api_into_queue(lab, lab)
    assert urllib3.request("POST", url, json={}).status == 404


def test_only_the_exact_path_of_an_api_is_open(lab):
    path = api_into_queue(lab, lab).removeprefix(lab.endpoint).replace("_", "%5F")
    connection = HTTPConnection(lab.endpoint.removeprefix("http://"))
    connection.request("POST", path)
    assert connection.getresponse().status == 403
    connection.close()
