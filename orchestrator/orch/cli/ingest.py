import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orch.cli._common import INCOMPLETE, json_flag, print_json

if TYPE_CHECKING:
    from orch.api.ingest import Ingested

_MAX_ERRORS_SHOWN = 20


@click.command("ingest")
@click.option("--input", required=True, metavar="PATH", help="Folder, file or LeRobot hub name.")
@click.option(
    "--source",
    metavar="FORMAT",
    help="lerobot, droid, hdf5, aloha, egodex, abc, or a reader of your own. [default: detected]",
)
@click.option("--out", type=Path, metavar="RUN", help="A new folder for the run.")
@click.option("--split", metavar="NAME", help="Only this split of the dataset.")
@click.option("--limit", type=int, metavar="N", help="Only the first N episodes.")
@click.option("--annotations", type=Path, metavar="FILE", help="DROID's file of instructions.")
@click.option("--video/--no-video", default=True, help="Whether to refer to video files.")
@click.option("--resume", is_flag=True, help="Add what is not yet in --out, and retry errors.")
@click.option("--dry-run", is_flag=True, help="Count the episodes, and write nothing.")
@json_flag
def command(as_json: bool, **options: Any) -> None:
    """Store a dataset of demonstrations on the same schema as rollouts."""
    from orch.api.ingest import ingest
    from orch.present.terminal import printable

    result = ingest(**options)
    for error in list(result.errors)[:_MAX_ERRORS_SHOWN]:
        click.echo(f"Error: {printable(error)}", err=True)
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(printable("\n".join(_lines(result))))
    if not result.complete:
        sys.exit(INCOMPLETE)


def _lines(result: "Ingested") -> list[str]:
    from orch.present.wording import plural

    episodes = plural(result.episodes, f"{result.source} episode")
    if result.path is None:
        return [f"Found {episodes} in {result.input}. Nothing was written."]
    lines = [f"Stored {episodes}, {plural(result.steps or 0, 'step')}: {result.path}"]
    if result.absent_video:
        lacking = plural(result.absent_video, "episode")
        lines.append(f"Video is not on disk for {lacking}; the `note` column names the files.")
    if result.errors:
        lines.append(
            f"Incomplete: {sum(result.errors.values()):,} could not be read; the `error` column "
            "says why. Mend the files, then run this again with --resume."
        )
    return lines
