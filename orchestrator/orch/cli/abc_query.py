from typing import Any

import click

from orch.cli._common import json_flag, print_json


@click.command("abc-query")
@click.option("--split", default="train", metavar="train|val", help="[default: train]")
@click.option("--task", help="List this task's episodes.")
@click.option("--episode", help="List this episode's files. It needs --task.")
@click.option(
    "--contains", default="", metavar="TEXT", help="Only names that hold it, in any case."
)
@click.option("--limit", type=int, metavar="N", help="[default: all]")
@click.option("--revision", help="A branch, tag or commit. [default: main]")
@json_flag
def command(as_json: bool, **options: Any) -> None:
    """List the tasks, episodes or files of the ABC dataset on the Hugging Face Hub."""
    from orch.api.abc_query import abc_query
    from orch.present.terminal import printable

    listing = abc_query(**options)
    if as_json:
        print_json(listing.to_dict())
        return
    for item in listing.items:
        click.echo(printable(item.name if item.size is None else f"{item.name}\t{item.size}"))
    more = "; --limit leaves out more" if listing.more else ""
    place = f"{listing.repo}/{listing.folder}"
    click.echo(f"{listing.kind.capitalize()} in {place}: {len(listing.items):,}{more}", err=True)
