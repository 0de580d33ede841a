from pathlib import Path

import click

from orch.cli._common import GATE_FAILED, json_flag, print_json
from orch.cli._drawing import sim_flag, sim_option_flag
from orch_common.limits import MAX_IMAGE_SIDE


@click.command("replay")
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("episode_id")
@click.option("--out", type=click.Path(path_type=Path), help="By default, under RUN/replays.")
@click.option("--camera", multiple=True, help="Repeat it to set several side by side.")
@click.option("--size", type=click.IntRange(16, MAX_IMAGE_SIDE), help="A frame's height in pixels.")
@click.option("--captions/--no-captions", default=True, help="The step and the latest event.")
@click.option("--sent-frames", is_flag=True, help="Write the frames that the policy got, as PNG.")
@sim_flag
@sim_option_flag
@json_flag
def command(
    run: Path,
    episode_id: str,
    out: Path | None,
    camera: tuple[str, ...],
    size: int | None,
    captions: bool,
    sent_frames: bool,
    sim: str | None,
    sim_option: tuple[str, ...],
    as_json: bool,
) -> None:
    """Make a video of a stored episode."""
    from orch.api import replay
    from orch.present.terminal import TerminalProgress
    from orch_common.options import parse_pairs

    drawing = (sim, parse_pairs(sim_option), TerminalProgress())
    if not sent_frames:
        cameras = [name for names in camera for name in names.split(",")]
        path = replay.replay(run, episode_id, out, cameras, size or 0, captions, *drawing)
        print_json({"video": str(path)}) if as_json else click.echo(path)
        return
    if camera or size:
        raise click.UsageError("--sent-frames uses the policy's own cameras and sizes.")
    frames = replay.sent_frames(run, episode_id, out, *drawing)
    exact = sum(frame.exact for frame in frames)
    if as_json:
        print_json({"frames": [vars(frame) | {"path": str(frame.path)} for frame in frames]})
    else:
        click.echo(f"{frames[0].path.parent}: {exact} of {len(frames)} frames match those sent.")
    if exact < len(frames):
        raise SystemExit(GATE_FAILED)
