"""`labkit env`, `inbox` and `confirm`, as a shell uses them."""

import os
import subprocess
import sys

from click.testing import CliRunner

from labtools.cli.lab import confirm, inbox


def test_env_adds_aws_to_the_path_once_and_nothing_else(own_home):
    use_the_lab = f"""eval "$('{sys.executable}' -m labkit env)"; """
    script = use_the_lab * 2 + 'echo "$PATH"; ls "${PATH%%:*}"'
    environment = os.environ | {"PATH": os.defpath}
    done = subprocess.run(["sh", "-c", script], env=environment, capture_output=True, text=True)
    path, *added = done.stdout.splitlines()
    assert (path.partition(":")[2], added) == (os.defpath, ["aws"]), done.stderr


def test_a_shell_can_confirm_a_subscription_and_read_its_mail(lab, sns):
    shell = CliRunner(env=lab.credentials())
    assert shell.invoke(inbox).output == "Nothing has arrived.\n"
    assert "Nobody has asked" in str(shell.invoke(confirm, ["ana@example.com"]).exception)

    topic = sns.create_topic(Name="news")["TopicArn"]
    sns.subscribe(TopicArn=topic, Protocol="email", Endpoint="ana@example.com")
    assert "./course confirm ana@example.com" in shell.invoke(inbox).output
    assert shell.invoke(confirm, ["ana@example.com"]).exit_code == 0

    sns.publish(TopicArn=topic, Subject="Menu", Message="Soup\n\x1b]0;and cake\x07")
    mail = "0:00 email to ana@example.com\n    Menu\n    Soup\n    \\x1b]0;and cake\\x07\n"
    assert shell.invoke(inbox, ["ana@example.com"]).output.endswith(mail)
    assert shell.invoke(inbox, ["bo@example.com"]).output == "Nothing has arrived.\n"
