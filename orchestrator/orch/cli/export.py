import sys
from pathlib import Path
from typing import Any

import click

from orch.cli._common import INCOMPLETE, json_flag, print_json
from orch.cli._drawing import sim_flag, sim_option_flag


@click.command("export")
@click.argument("run", type=Path)
@click.option("--out", type=Path, required=True, metavar="PATH", help="A new folder.")
@click.option("--successes-only", is_flag=True, help="Leave out all other episodes.")
@click.option("--policy", metavar="LABEL", help="Only this policy's episodes.")
@click.option("--camera", multiple=True, metavar="NAME", help="Repeatable. [default: all]")
@click.option("--no-video", is_flag=True, help="Only states and actions.")
@click.option("--fps", type=float, help="[default: the run's control rate]")
@sim_flag
@sim_option_flag
@json_flag
def command(
    camera: tuple[str, ...],
    no_video: bool,
    sim_option: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Write a run as a LeRobot v3 dataset with video, for training."""
    from orch.api.export import export
    from orch.present.terminal import show
    from orch.present.wording import plural
    from orch_common.options import parse_pairs

    if camera and no_video:
        raise click.UsageError("Give --camera or --no-video, not both.")
    named = [name for names in camera for name in names.split(",")]
    cameras = [] if no_video else named or None
    done = export(cameras=cameras, sim_option=parse_pairs(sim_option), **options)
    if as_json:
        print_json(done.to_dict())
    else:
        video = f"video from {', '.join(done.cameras)}" if done.cameras else "no video"
        counts = f"{plural(done.episodes, 'episode')}, {plural(done.frames, 'frame')}"
        show(f"Exported {counts}, {video}: {done.path}")
    if done.missing:
        lacking = plural(done.missing, "episode")
        click.echo(f"Incomplete: the run lacks {lacking}. Resume it, and export again.", err=True)
        sys.exit(INCOMPLETE)
