import click

from orch.cli._common import json_flag, print_json


@click.command("list")
@click.argument("topic", required=False, metavar="[KIND|SUITE]")
@json_flag
def command(topic: str | None, as_json: bool) -> None:
    """Show the policies, suites and other names that orch knows, or a suite's tasks."""
    import orch

    listing = orch.available(topic)
    if as_json:
        print_json(listing)
        return
    for kind, entries in listing.items():
        width = max(map(len, entries), default=0)
        click.echo(kind)
        for name, summary in entries.items():
            click.echo(f"  {name:{width}}  {summary}")
