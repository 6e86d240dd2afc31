"""`labkit run`: the one way that outputs get into a committed notebook."""

from pathlib import Path

import click

from labtools.cli import cli


@cli.command()
@click.argument("notebooks", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def run(notebooks: tuple[Path, ...]) -> None:
    """Run notebooks from top to bottom and save their outputs (for authors)."""
    from labengine.waiting import waiting_for
    from labtools.build.outputs import refresh

    for notebook in notebooks:
        with waiting_for(f"{notebook.name} to run"):
            seconds = refresh(notebook)
        click.echo(f"{notebook}: {seconds:.1f} s")
