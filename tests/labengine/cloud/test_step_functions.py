import json
import time

import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from labengine import processes
from labkit.cafe.functions import deploy, handler, role
from labkit.cafe.queues import make_queue
from labkit.cafe.routing import documents
from labkit.lab import Account


def machine(state, **top):
    return {"StartAt": "Only", "States": {"Only": state}, **top}


def wait(seconds, name="Only"):
    return {"StartAt": name, "States": {name: {"Type": "Wait", "Seconds": seconds, "End": True}}}


def create(lab, definition, **options):
    return lab.client("stepfunctions").create_state_machine(
        name="flow", definition=json.dumps(definition), roleArn=role(lab), **options
    )["stateMachineArn"]


def start(lab, definition, data=None):
    """Returns a function that gives the execution's status, and how long it took or its error."""
    flows = lab.client("stepfunctions")
    arn = flows.start_execution(
        stateMachineArn=create(lab, definition), input=json.dumps(data or {})
    )

    def outcome():
        found = flows.describe_execution(executionArn=arn["executionArn"])
        took = (found.get("stopDate", found["startDate"]) - found["startDate"]).total_seconds()
        return found["status"], found.get("error", took)

    return outcome


@pytest.mark.parametrize("clock", ["stopped", "simulated"])
def test_a_wait_passes_on_the_labs_clock(clock):
    with Account(clock) as lab:
        outcome = start(lab, wait(86_400))
        lab.skip(86_399)
        assert outcome()[0] == "RUNNING"
        lab.skip(days=3)
        assert outcome() == ("SUCCEEDED", 86_400)


def test_a_skip_ends_a_wait_on_a_running_clock():
    with Account("running") as lab:
        outcome = start(lab, wait(3600))
        lab.skip(hours=2)
        assert outcome()[0] == "SUCCEEDED"


def test_retries_back_off_on_the_labs_clock(lab):
    function = deploy(lab, "fails", handler("raise LookupError('no milk')"))
    retry = {"ErrorEquals": ["LookupError"], "IntervalSeconds": 10, "BackoffRate": 3}
    task = {"Type": "Task", "Resource": function, "Retry": [retry], "End": True}
    outcome = start(lab, machine(task))
    lab.skip(hours=1)
    assert [event.time for event in lab.events("invoked")] == [0, 10, 40, 130]
    assert outcome() == ("FAILED", "LookupError")


def test_a_slow_task_times_out_on_the_labs_clock(lab):
    function = deploy(lab, "slow", handler("time.sleep(100)"), Timeout=200)
    task = {"Type": "Task", "Resource": function, "TimeoutSeconds": 30, "End": True}
    outcome = start(lab, machine(task))
    lab.skip(30)
    assert outcome() == ("FAILED", "States.Timeout")


def test_branches_wait_side_by_side(lab):
    branches = [wait(100, "Short"), wait(300, "Long")]
    outcome = start(lab, machine({"Type": "Parallel", "Branches": branches, "End": True}))
    lab.skip(hours=1)
    assert outcome() == ("SUCCEEDED", 300)


def test_a_map_keeps_to_its_concurrency(lab):
    each = {"Type": "Map", "ItemProcessor": wait(60, "Each"), "MaxConcurrency": 2, "End": True}
    outcome = start(lab, machine(each), [1, 2, 3])
    lab.skip(hours=1)
    assert outcome() == ("SUCCEEDED", 120)


def test_a_task_waits_for_its_token(lab, sqs):
    body = {"token.$": "$$.Task.Token"}
    task = {
        "Type": "Task",
        "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
        "Parameters": {"QueueUrl": make_queue(sqs, "barista"), "MessageBody": body},
        "End": True,
    }
    outcome = start(lab, machine(task))
    lab.skip(minutes=4)
    token = documents(lab, "barista")[0]["token"]
    lab.client("stepfunctions").send_task_success(taskToken=token, output="{}")
    assert outcome() == ("SUCCEEDED", 240)


def test_a_synchronous_execution_moves_a_stopped_clock(lab):
    arn = create(lab, wait(120), type="EXPRESS")
    flows = lab.client("stepfunctions", config=Config(inject_host_prefix=False))
    assert flows.start_sync_execution(stateMachineArn=arn)["status"] == "SUCCEEDED"
    assert lab.now() == 120


def test_an_endless_loop_fails_when_its_history_is_full(lab):
    assert start(lab, machine({"Type": "Pass", "Next": "Only"}))() == ("FAILED", "States.Runtime")


def test_waiting_executions_end_with_their_account(own_home):
    with Account("stopped") as lab:
        emulator = processes.find("localstack").processes()[1]
        few = emulator.num_threads() + 10
        for _ in range(10):
            assert start(lab, wait(86_400))()[0] == "RUNNING"
        assert emulator.num_threads() > few
    deadline = time.monotonic() + 60
    while emulator.num_threads() >= few and time.monotonic() < deadline:
        time.sleep(0.05)
    assert emulator.num_threads() < few


def test_jsonata_is_refused_at_once(lab):
    with pytest.raises(ClientError, match="does not have JSONata.*Use JSONPath"):
        create(lab, machine({"Type": "Succeed"}, QueryLanguage="JSONata"))


def test_a_workflow_variable_fails_the_execution_instead_of_fetching_java(lab):
    first = {"Type": "Pass", "Assign": {"size": 1}, "Next": "Use"}
    use = {"Type": "Pass", "Parameters": {"size.$": "$size"}, "End": True}
    flows = lab.client("stepfunctions")
    arn = create(lab, {"StartAt": "Set", "States": {"Set": first, "Use": use}})
    execution = flows.start_execution(stateMachineArn=arn)["executionArn"]
    assert "workflow variables" in flows.describe_execution(executionArn=execution)["cause"]


def test_loading_step_functions_takes_little_memory(own_home):
    with Account("stopped") as lab:
        emulator = processes.find("localstack").processes()[1]
        lab.client("sqs").list_queues()  # the first call ever builds a large cache
        before = emulator.memory_info().rss
        lab.client("stepfunctions").list_state_machines()
        assert emulator.memory_info().rss - before < 80 << 20


def test_a_task_cannot_call_another_accounts_function(lab):
    with Account("stopped") as other:
        function = deploy(other, "theirs", handler("pass"))
        outcome = start(lab, machine({"Type": "Task", "Resource": function, "End": True}))
        assert outcome()[0] == "FAILED"
        assert other.events("invoked") == []


@pytest.mark.parametrize(
    ("state", "place"),
    [
        ({"Type": "Pass", "Next": "Typo"}, "/States/Only/Next"),
        (
            {"Type": "Parallel", "Branches": [wait(1) | {"StartAt": "Typo"}], "End": True},
            "/States/Only/Branches[0]/StartAt",
        ),
        (
            {
                "Type": "Parallel",
                "Branches": [wait(1, "Typo")],
                "Catch": [{"ErrorEquals": ["States.ALL"], "Next": "Typo"}],
                "End": True,
            },
            "/States/Only/Catch[0]/Next",
        ),
    ],
)
def test_a_transition_to_a_missing_state_is_refused_by_name(lab, state, place):
    with pytest.raises(ClientError, match="InvalidDefinition") as refusal:
        create(lab, machine(state))
    assert f"Missing 'Next' target: Typo at {place}" in str(refusal.value)


def test_a_state_that_neither_ends_nor_goes_on_is_refused(lab):
    with pytest.raises(ClientError, match="InvalidDefinition.*/States/Only"):
        create(lab, machine({"Type": "Pass", "End": False}))


INVOKE_WITH_A_FAULTY_PATH = {
    "Resource": "arn:aws:states:::lambda:invoke",
    "Parameters": {"FunctionName": "wordy", "Payload.$": "$.absent"},
}


@pytest.mark.parametrize(
    ("fault", "listed", "outcome"),
    [
        ({"Parameters": {"x.$": "$.absent"}}, "States.ALL", ("FAILED", "States.Runtime")),
        ({"Parameters": {"x.$": "$.absent"}}, "States.Runtime", ("FAILED", "States.Runtime")),
        (INVOKE_WITH_A_FAULTY_PATH, "States.ALL", ("FAILED", "States.Runtime")),
        ({}, "States.ALL", ("FAILED", "States.DataLimitExceeded")),
        ({}, "States.DataLimitExceeded", ("SUCCEEDED", 0)),
    ],
)
def test_states_all_does_not_catch_a_terminal_error(lab, fault, listed, outcome):
    function = deploy(lab, "wordy", handler("return 'x' * 300_000"))
    catch = [{"ErrorEquals": [listed], "Next": "Caught"}]
    task = {"Type": "Task", "Resource": function, "Catch": catch, "End": True, **fault}
    definition = {"StartAt": "Task", "States": {"Task": task, "Caught": {"Type": "Succeed"}}}
    assert start(lab, definition)() == outcome
