from pathlib import Path

import click

from orch.cli._common import json_flag
from orch.cli._drawing import sim_flag, sim_option_flag


@click.command("report")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--format",
    type=click.Choice(["html", "markdown", "json", "csv"]),
    help="By default html, or what the suffix of --out says.",
)
@click.option("--out", type=click.Path(), help="By default RUN/report.html, or standard output.")
@click.option("--videos", type=click.IntRange(0), help="How many episodes to draw; 8 by default.")
@click.option("--no-video", is_flag=True, help="The same as --videos 0.")
@click.option(
    "--demos", multiple=True, metavar="RUN", help="Demonstrations to compare actions with."
)
@sim_flag
@sim_option_flag
@json_flag
def command(
    run: Path,
    format: str | None,
    out: str | None,
    videos: int | None,
    no_video: bool,
    demos: tuple[str, ...],
    sim: str | None,
    sim_option: tuple[str, ...],
    as_json: bool,
) -> None:
    """Write a run's report: one offline page with videos, or Markdown, JSON or CSV."""
    from orch.api.report import report
    from orch.present.report.videos import DEFAULT_VIDEOS
    from orch.present.terminal import TerminalProgress
    from orch_common.options import parse_pairs

    if as_json and format not in (None, "json"):
        raise click.UsageError(f"--json contradicts --format {format}.")
    count = 0 if no_video else DEFAULT_VIDEOS if videos is None else videos
    drawing = (sim, parse_pairs(sim_option), TerminalProgress())
    made = report(run, "json" if as_json else format, out, count, demos, *drawing)
    click.echo(made.path or made.text, nl=made.path is not None)
