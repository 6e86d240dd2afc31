"""The lab's guards, tried only against the lab itself and decoys on loopback."""

import http.server
import json
import os
import subprocess
import sys
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import boto3
import psutil
import pytest
from botocore.exceptions import ClientError

from labengine import processes
from labkit.cafe.queues import make_queue
from labkit.lab import Account


def request(lab, path="/", **headers):
    key = lab.credentials()["AWS_ACCESS_KEY_ID"]
    usual = {
        "Authorization": f"AWS4-HMAC-SHA256 Credential={key}/20270101/us-east-1/sqs/aws4_request",
        "X-Amz-Target": "AmazonSQS.ListQueues",
        "Content-Type": "application/x-amz-json-1.0",
    }
    body = headers.pop("body", "{}")
    sent = {name: value for name, value in (usual | headers).items() if value}
    connection = HTTPConnection(urlsplit(lab.endpoint).netloc)
    connection.request("POST", path, body, sent)
    return connection.getresponse().status


def test_the_lab_listens_on_loopback_only(lab):
    members = processes.find("localstack").processes()[:2]
    sockets = [s for process in members for s in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_only_a_plain_request_with_issued_credentials_gets_in(lab):
    assert request(lab) == 200
    assert request(lab, Authorization=None) == 403
    assert request(lab, Authorization=f"AWS4-HMAC-SHA256 Credential={lab.account_id}/x") == 403
    assert request(lab, Host="decoy.localhost") == 403
    assert request(lab, Origin="http://127.0.0.1:1") == 403


@pytest.mark.parametrize(
    "path", ["/_lab/census", "/_localstack/info", "/_aws/sqs/messages", "/%5Faws/sqs/messages"]
)
def test_an_accounts_credentials_open_no_control_or_debug_page(lab, path):
    assert request(lab, path) == 403


def test_a_caller_cannot_claim_to_be_a_service(lab, sqs):
    allowed = {"Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"}}
    policy = {"Statement": allowed | {"Action": "*", "Resource": "*"}}
    url = make_queue(sqs, "orders", Policy=policy)
    headers = {
        "X-Amz-Target": "AmazonSQS.SendMessage",
        "x-localstack-data": json.dumps({"service_principal": "sns"}),
        "body": json.dumps({"QueueUrl": url, "MessageBody": "hello"}),
    }
    with Account() as stranger:
        request(stranger, **headers)
    assert lab.events("call")[-1].detail["error"] == "AccessDenied"
    assert lab.peek(url) == []


def test_the_credentials_of_a_closed_account_stop_working():
    with Account() as account:
        sqs = account.client("sqs")
    with pytest.raises(ClientError, match=r"Run the cell with Lab\(\) again"):
        sqs.list_queues()


SEALED = """
import socket, sys
from labengine.cloud.seal import seal
seal(port=1)
with socket.socket() as allowed:
    allowed.bind(("127.0.0.1", 0))
# sys.audit raises the event that the call would raise, and does nothing else.
for event, *args in [
    ("socket.bind", None, ("0.0.0.0", 0)),
    ("socket.bind", None, ("", 0)),
    ("socket.connect", None, ("decoy.invalid", 80)),
    ("socket.connect", None, "decoy.sock"),
    ("socket.sendto", None, ("decoy.invalid", 53)),
    ("socket.getaddrinfo", "localhost.decoy.invalid", 80, 0, 0, 0),
    ("socket.gethostbyname", "decoy.invalid"),
]:
    try:
        sys.audit(event, *args)
    except PermissionError:
        continue
    sys.exit(f"{event} {args} was let through")
"""


def test_the_seal_refuses_every_address_but_loopback(tmp_path):
    done = subprocess.run([sys.executable, "-c", SEALED], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(b"sealed: refused") == 7


def test_a_missing_api_is_explained_without_asking_the_vendor(own_home):
    with Account() as lab:
        with pytest.raises(ClientError, match="The lab does not have the mq service"):
            lab.client("mq").list_brokers()
        with pytest.raises(ClientError, match="The lab does not have s3 GetBucketMetadataTable"):
            lab.client("s3").get_bucket_metadata_table_configuration(Bucket="photos")
    assert "sealed: refused" not in processes.find("localstack").log.read_text()


@pytest.fixture
def decoy():
    """A web server that stands in for real AWS and for a proxy, and notes who calls."""
    calls = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(self.requestline)
            self.send_error(400)

        do_GET = do_CONNECT = do_PUT = do_POST

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", calls
        server.shutdown()


@pytest.fixture
def configured_learner(decoy, tmp_path):
    """The environment of someone whose every AWS setting and proxy leads to the decoy."""
    url, _ = decoy
    config = tmp_path / "config"
    config.write_text(
        f"[profile work]\nregion = eu-west-1\nendpoint_url = {url}\n"
        "aws_access_key_id = decoy\naws_secret_access_key = decoy\n"
    )
    kept = {k: v for k, v in os.environ.items() if not k.lower().startswith(("aws_", "no_proxy"))}
    return kept | {
        "AWS_PROFILE": "work",
        "AWS_CONFIG_FILE": str(config),
        "AWS_ENDPOINT_URL": url,
        "AWS_ENDPOINT_URL_SQS": url,
        "http_proxy": url,
        "https_proxy": url,
        "PATH": os.defpath,
    }


BARE_CLIENTS = """
import boto3, subprocess
boto3.client("sqs")  # the default session has read the learner's settings already
from labkit import Lab
Lab()
lab = Lab()
boto3.client("sqs").create_queue(QueueName="client")
boto3.Session().resource("sqs").create_queue(QueueName="session")
subprocess.run("aws sqs create-queue --queue-name command", shell=True, check=True)
print(*sorted(url.split("/")[-1] for url in lab.client("sqs").list_queues()["QueueUrls"]))
"""


def test_after_lab_nothing_reaches_what_the_learner_had_configured(decoy, configured_learner):
    done = subprocess.run(
        [sys.executable, "-c", BARE_CLIENTS], env=configured_learner, capture_output=True, text=True
    )
    assert done.stdout.endswith("client command session\n"), done.stderr
    assert decoy[1] == []


def test_env_and_skip_drive_an_account_from_a_shell(own_home, decoy, configured_learner):
    labkit = f"'{sys.executable}' -m labkit"
    script = f"""set -e; eval "$({labkit} env)"
        url=$(aws sqs create-queue --queue-name q --query QueueUrl --output text)
        aws sqs send-message --queue-url $url --message-body later --delay-seconds 900 >/dev/null
        aws sqs receive-message --queue-url $url --query 'Messages[0].Body'
        {labkit} skip 900 >/dev/null
        aws sqs receive-message --queue-url $url --query 'Messages[0].Body'"""
    environment = configured_learner | {"LABKIT_HOME": str(own_home)}
    done = subprocess.run(["sh", "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["null", '"later"'], done.stderr
    assert decoy[1] == []


def test_a_check_does_not_take_over_the_notebooks_account():
    from labkit import Lab

    with Lab() as lab, Account():
        assert lab.account_id in boto3.client("sqs").create_queue(QueueName="q")["QueueUrl"]


ACCOUNT_ALONE = """
import os, boto3
before = dict(os.environ)
from labkit.lab import Account
sqs = Account().client("sqs")
sqs.create_queue(QueueName="mine")
print(len(sqs.list_queues()["QueueUrls"]), dict(os.environ) == before, boto3.DEFAULT_SESSION)
"""


def test_an_account_neither_follows_nor_changes_the_environment(decoy, configured_learner):
    environment = configured_learner | {"AWS_PROFILE": "absent", "AWS_USE_FIPS_ENDPOINT": "true"}
    done = subprocess.run(
        [sys.executable, "-c", ACCOUNT_ALONE], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "1 True None\n", done.stderr
    assert decoy[1] == []
