"""`labkit up`, `down`, `env` and `skip`."""

import shlex

import click

from labtools.cli import cli


@cli.command()
def up() -> None:
    """Start the lab, and keep it running until `labkit down`."""
    from labengine import processes
    from labengine.accounts.localstack import LOCALSTACK

    server = processes.ensure(LOCALSTACK, pin=True)
    click.echo(f"The lab is at http://127.0.0.1:{server.ports['aws']}. Its log is {server.log}")


@cli.command()
def down() -> None:
    """Stop the lab and every other server that labkit started."""
    from labengine import processes

    stopped = processes.stop_all()
    click.echo(f"Stopped {', '.join(stopped)}." if stopped else "Nothing was running.")


@cli.command()
def env() -> None:
    """Point boto3 and aws at a fresh account: eval "$(labkit env)"."""
    from labengine.accounts import environment
    from labkit.lab import Account

    foreign = environment.foreign_variables()
    variables = Account(lasting=True).variables()
    for name in sorted(set(foreign) - set(variables)):
        click.echo(f"unset {shlex.quote(name)}")
    for name, value in variables.items():
        click.echo(f"export {name}={shlex.quote(value)}")


@cli.command()
@click.argument("seconds", type=float)
def skip(seconds: float) -> None:
    """Move the clock of the account that `labkit env` gave this shell."""
    from labengine.accounts.account import skip_in_environment
    from labengine.timeline import clock_time

    try:
        click.echo(f"The account's clock is at {clock_time(skip_in_environment(seconds))}.")
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
