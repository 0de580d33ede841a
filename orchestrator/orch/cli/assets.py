from pathlib import Path

import click

from orch.cli._common import json_flag, print_json


@click.command("assets")
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Copy them from this folder of assets, or checkout of LIBERO.",
)
@json_flag
def command(source: Path | None, as_json: bool) -> None:
    """Fetch LIBERO's assets, and check them against their digests."""
    import orch
    from orch.present.terminal import TerminalProgress

    folder = orch.fetch_assets(source, TerminalProgress())
    if as_json:
        print_json({"folder": str(folder)})
    else:
        click.echo(f"LIBERO's assets are complete and verified: {folder}")
