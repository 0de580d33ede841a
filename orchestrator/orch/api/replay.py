"""`orch replay`."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

from orch.analyse.labels import Labeller
from orch.present.clips import Clip, Look
from orch.present.frames import Frames
from orch.present.sent import SentFrame, file_name, steps_with_frames, write_sent_frames
from orch.progress import Progress
from orch.store.reader import Run
from orch_common.errors import BadInputError


def replay(
    run: str | Path,
    episode_id: str,
    out: str | Path | None = None,
    cameras: Sequence[str] = (),
    size: int = 0,
    captions: bool = True,
    sim: object = None,
    sim_option: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write an MP4 of an episode, by default under RUN/replays, and return its path."""
    opened, progress = Run(run), progress or Progress()
    path = Path(out or opened.path / "replays")
    if out is None or path.is_dir():
        path /= f"{file_name(episode_id)}.mp4"
    if path.suffix.lower() != ".mp4":
        raise BadInputError(f"A replay is an MP4 file, so {path} must end in .mp4.")
    look = Look([cameras] if isinstance(cameras, str) else cameras, size, captions)
    clip, done = (
        Clip(opened.episode(episode_id), Labeller(opened.manifest), look),
        itertools.count(1),
    )
    with (
        Frames(opened, progress, sim, sim_option) as frames,
        progress.counting("frames") as advance,
    ):
        clip.write(frames, path, lambda: advance(next(done), len(clip.instants)))
    return path


def sent_frames(
    run: str | Path,
    episode_id: str,
    out: str | Path | None = None,
    sim: object = None,
    sim_option: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> list[SentFrame]:
    """Write each frame that the policy was sent into the folder `out`, as PNG."""
    opened, progress = Run(run), progress or Progress()
    episode, written = opened.episode(episode_id), []
    folder = Path(out or opened.path / "replays" / file_name(episode_id))
    total = sum(map(len, steps_with_frames(episode).values()))
    with Frames(opened, progress, sim, sim_option) as frames:
        with progress.counting("frames") as advance:
            for frame in write_sent_frames(episode, opened.manifest, frames, folder):
                written.append(frame)
                advance(len(written), total)
        if not all(frame.exact for frame in written):
            for change in frames.simulator_changes():
                progress.say(f"The simulator has changed since the run: {change}.")
    return written
