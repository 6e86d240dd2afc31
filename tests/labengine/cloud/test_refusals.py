"""What a newcomer gets wrong is refused at once, in words that the client can show."""

import json
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
import urllib3
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

from labkit.cafe.functions import deploy, handler, role
from labkit.cafe.queues import attribute, make_queue
from labkit.cafe.topics import subscribed_queue
from labkit.lab import Account


def refusal(call, **params):
    with pytest.raises(ClientError) as caught:
        call(**params)
    assert 400 <= caught.value.response["ResponseMetadata"]["HTTPStatusCode"] < 500
    return caught.value.response["Error"]


def test_a_queue_url_from_a_tutorial(lab, sqs):
    arn = attribute(sqs, make_queue(sqs, "orders"), "QueueArn")
    for url in [
        f"{lab.endpoint}/1234/orders",
        f"{lab.endpoint}/000000000000/orders",
        f"{lab.endpoint}/queue/us-east-1/<account-id>/orders",
        f"{lab.endpoint}/queue/REGION/{lab.account_id}/orders",
        arn,
    ]:
        for call in (sqs.receive_message, sqs.delete_queue):
            error = refusal(call, QueueUrl=url)
            assert error["Code"] == "AWS.SimpleQueueService.NonExistentQueue"
            assert "get_queue_url" in error["Message"], url
    error = refusal(sqs.get_queue_url, QueueName="orders", QueueOwnerAWSAccountId="1234")
    assert "no account 1234" in error["Message"]


@pytest.mark.parametrize("owner", ["1234", "ACCOUNT_ID", "123456789012"])
def test_an_arn_from_a_tutorial(lab, sqs, sns, owner):
    def arn(service, resource):
        return f"arn:aws:{service}:us-east-1:{owner}:{resource}"

    flows = lab.client("stepfunctions")
    for call, params in [
        (sns.publish, {"TopicArn": arn("sns", "news"), "Message": "hello"}),
        (sns.unsubscribe, {"SubscriptionArn": arn("sns", "news:1")}),
        (sqs.start_message_move_task, {"SourceArn": arn("sqs", "failed")}),
        (flows.start_execution, {"stateMachineArn": arn("states", "stateMachine:flow")}),
        (lab.client("lambda").invoke, {"FunctionName": arn("lambda", "function:worker")}),
    ]:
        assert f"no account {owner}" in refusal(call, **params)["Message"]


def test_stale_credentials_are_refused_in_each_protocol():
    calls = [
        ("sqs", "list_queues", "InvalidClientTokenId"),
        ("sns", "list_topics", "InvalidClientTokenId"),
        ("sts", "get_caller_identity", "InvalidClientTokenId"),
        ("cloudwatch", "list_metrics", "InvalidClientTokenId"),
        ("s3", "list_buckets", "InvalidAccessKeyId"),
        ("events", "list_rules", "UnrecognizedClientException"),
        ("lambda", "list_functions", "UnrecognizedClientException"),
    ]
    with Account() as closed:
        clients = {service: closed.client(service) for service, _, _ in calls}
    for service, operation, code in calls:
        error = refusal(getattr(clients[service], operation))
        assert (error["Code"], "Lab() again" in error["Message"]) == (code, True), service


def presigned(lab, service, url):
    request = AWSRequest("GET", url)
    SigV4QueryAuth(Credentials(*lab.credentials("kiosk").values()), service, lab.region).add_auth(
        request
    )
    return request.url


def test_a_presigned_url_works_until_it_expires(lab, sns, sqs):
    topic = sns.create_topic(Name="news")["TopicArn"]
    url, _ = subscribed_queue(sns, sqs, topic, "q", RawMessageDelivery="true")
    send = "Action=SendMessage&Version=2012-11-05&MessageBody"
    links = [
        sns.generate_presigned_url("publish", {"TopicArn": topic, "Message": "1"}, 3600, "GET"),
        presigned(lab, "sqs", f"{url}?{send}=2"),
        presigned(lab, "sqs", f"{lab.endpoint}/?{send}=3&QueueUrl={quote(url, safe='')}"),
    ]
    for link in links:
        reply = urllib3.request("GET", link)
        assert reply.status == 200, reply.data
        earlier = f"X-Amz-Date={datetime.now(UTC) - timedelta(hours=2):%Y%m%dT%H%M%SZ}"
        assert b"RequestExpired" in urllib3.request("GET", f"{link}&{earlier}").data
    assert [held.body for held in lab.peek(url)] == ["1", "2", "3"]
    with Account() as stranger:
        assert urllib3.request("GET", presigned(stranger, "sqs", f"{url}?{send}=4")).status == 403


def test_what_an_apis_model_forbids_is_refused(lab):
    events, functions, cloudwatch = map(lab.client, ("events", "lambda", "cloudwatch"))
    rate = {"ScheduleExpression": "rate(1 day)"}
    events.put_rule(Name="r" * 64, **rate)
    deploy(lab, "worker", handler("pass"), Timeout=1800)
    change = functions.update_function_configuration
    datum = {"MetricName": "m", "Value": 1}
    stream = lab.client("firehose").create_delivery_stream
    machine = {"definition": "{}", "roleArn": role(lab)}
    for call, params, rule in [
        (events.put_rule, {"Name": "r" * 65, **rate}, "length less than or equal to 64"),
        (events.put_rule, {"Name": "large orders", **rate}, "regular expression"),
        (events.put_rule, {"Name": "r", "State": "ON", **rate}, "enum value set"),
        (change, {"FunctionName": "worker", "MemorySize": 40_000}, "value less than or equal"),
        (change, {"FunctionName": "worker", "Timeout": 1801}, "at most 1800"),
        (
            cloudwatch.put_metric_data,
            {"Namespace": "n", "MetricData": [datum | {"Unit": "s"}]},
            "Unit",
        ),
        (stream, {"DeliveryStreamName": "my stream"}, "regular expression"),
        (lab.client("stepfunctions").create_state_machine, {"name": "f" * 81, **machine}, "80"),
    ]:
        assert rule in refusal(call, **params)["Message"]


def test_what_a_model_forbids_only_in_prose_is_refused(lab):
    events, cloudwatch, flows = map(lab.client, ("events", "cloudwatch", "stepfunctions"))
    function = deploy(lab, "worker", handler("pass"))
    events.put_rule(Name="rule", ScheduleExpression="rate(1 day)")
    target = {"Id": "1", "Arn": function, "Input": "plain text"}
    definition = json.dumps({"StartAt": "End", "States": {"End": {"Type": "Succeed"}}})
    flow = flows.create_state_machine(name="flow", definition=definition, roleArn=role(lab))
    execution = {"stateMachineArn": flow["stateMachineArn"], "name": "order 7"}
    metric = {"Namespace": "n", "MetricName": "m"}
    span = {"StartTime": lab.epoch, "EndTime": lab.epoch + 600, "Statistics": ["Sum"]}
    alarm = {"AlarmName": "a", "Statistic": "Sum", "Threshold": 1, "EvaluationPeriods": 1, **metric}
    alarm["ComparisonOperator"] = "GreaterThanThreshold"
    cloudwatch.put_metric_alarm(**alarm, Period=20)
    assert cloudwatch.describe_alarms()["MetricAlarms"][0]["Period"] == 20
    many = {"Namespace": "n", "MetricData": [{"MetricName": "m", "Values": [1] * 151}]}
    for call, params, words in [
        (lab.client("lambda").invoke, {"FunctionName": function, "Payload": "hello"}, "into json"),
        (events.put_targets, {"Rule": "rule", "Targets": [target]}, "JSON syntax"),
        (flows.start_execution, execution, "Invalid Name"),
        (cloudwatch.put_metric_data, many, "150 Values"),
        (cloudwatch.get_metric_statistics, metric | span | {"Period": 90}, "multiple of 60"),
        (cloudwatch.put_metric_alarm, alarm | {"Period": 90}, "multiple of 60"),
        (cloudwatch.put_metric_alarm, alarm | {"Period": 60, "EvaluationPeriods": 1441}, "a day"),
    ]:
        assert words in refusal(call, **params)["Message"]
    reply = events.put_events(Entries=[{"Source": "aws.s3", "DetailType": "t", "Detail": "{}"}])
    assert reply["Entries"][0]["ErrorCode"] == "NotAuthorizedForSourceException"


def test_odd_text_is_the_senders_fault(lab, sqs, sns):
    url, topic = make_queue(sqs, "q"), sns.create_topic(Name="news")["TopicArn"]
    message, news = {"QueueUrl": url, "MessageBody": "x"}, {"TopicArn": topic, "Message": "x"}
    text = {"DataType": "String", "StringValue": "x"}
    email = {"TopicArn": topic, "Protocol": "email", "Endpoint": "owner@example.com"}
    batch = {"TopicArn": topic, "PublishBatchRequestEntries": [{"Id": "a\n", "Message": "x"}]}
    for call, params in [
        (sqs.send_message, message | {"QueueUrl": ""}),
        (sqs.send_message, message | {"MessageBody": "\ud800"}),
        (sqs.send_message, message | {"MessageGroupId": "a\n"}),
        (sqs.start_message_move_task, {"SourceArn": url}),
        (sns.create_topic, {"Name": "news\n"}),
        (sns.publish_batch, batch),
        *((sns.publish, news | {"MessageAttributes": {name: text}}) for name in ("", "aws.x")),
        (sns.subscribe, email | {"Attributes": {"RedrivePolicy": '{"deadLetterTargetArn": 5}'}}),
        (sns.unsubscribe, {"SubscriptionArn": f"{topic}:1".replace(lab.region, "nowhere")}),
    ]:
        assert refusal(call, **params)["Message"]
    link = sqs.generate_presigned_url("send_message", message, HttpMethod="GET")
    assert b"MissingAction" in urllib3.request("GET", link).data


def test_eventbridge_takes_a_megabyte_at_once_and_five_targets(lab):
    events = lab.client("events")
    entry = {"Source": "s", "DetailType": "t", "Detail": json.dumps({"text": "x" * 500_000})}
    assert events.put_events(Entries=[entry] * 2)["FailedEntryCount"] == 0
    assert events.put_events(Entries=[entry | {"Detail": "{"}])["FailedEntryCount"] == 1
    assert "over the limit" in refusal(events.put_events, Entries=[entry] * 3)["Message"]
    events.put_rule(Name="rule", ScheduleExpression="rate(1 day)")
    arn = f"arn:aws:sqs:{lab.region}:{lab.account_id}:q"
    *five, sixth = [{"Id": str(n), "Arn": arn} for n in range(6)]
    events.put_targets(Rule="rule", Targets=five)
    error = refusal(events.put_targets, Rule="rule", Targets=[sixth])
    assert error["Code"] == "LimitExceededException"


def test_a_fifo_mapping_takes_ten_at_most_and_has_no_window(lab, sqs):
    functions = lab.client("lambda")
    deploy(lab, "worker", handler("pass"))
    arn = attribute(sqs, make_queue(sqs, "q.fifo", FifoQueue=True), "QueueArn")
    mapping = {"FunctionName": "worker", "EventSourceArn": arn}
    window = {"MaximumBatchingWindowInSeconds": 1}
    uuid = functions.create_event_source_mapping(**mapping, BatchSize=10)["UUID"]
    for settings in (window, window | {"BatchSize": 11}):
        for call, which in [
            (functions.create_event_source_mapping, mapping),
            (functions.update_event_source_mapping, {"UUID": uuid}),
        ]:
            assert "FIFO" in refusal(call, **which, **settings)["Message"]
