"""The videos beside a page."""

import itertools
import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from orch.analyse.labels import VERSION, Labeller
from orch.present.clips import Clip, Look
from orch.present.frames import Frames
from orch.present.report.page import Media
from orch.progress import Progress
from orch.store.reader import Run
from orch_common.errors import OrchError

_FRAMES_A_SECOND = 10
_MAX_FRAMES = 400


@dataclass(frozen=True)
class Videos:
    # By episode id.
    files: dict[str, Path] = field(default_factory=dict)
    # Why some are missing, with the fix.
    obstacle: str | None = None


def draw_videos(
    run: Run,
    episode_ids: Sequence[str],
    media: Media,
    progress: Progress,
    sim: object = None,
    sim_option: Mapping[str, str] | None = None,
) -> Videos:
    """In real time, so that two stay in step. One that is already there is not drawn again."""
    wanted = {each: media.path(key, ".mp4") for each, key in _keys(run, episode_ids).items()}
    missing = {each: path for each, path in wanted.items() if not path.exists()}
    obstacle = None
    try:
        if missing:
            with Frames(run, progress, sim, sim_option) as frames:
                _draw(run, missing, frames, progress)
    except OrchError as error:  # a page without video is still worth having
        obstacle = f"Videos are missing. {error}"
        progress.say(obstacle)
    return Videos({each: path for each, path in wanted.items() if path.exists()}, obstacle)


def _keys(run: Run, episode_ids: Sequence[str]) -> dict[str, str]:
    """They tell attempts apart: resuming runs an error again, under the same id."""
    if not episode_ids:
        return {}
    began = dict(zip(*run.episodes(["episode_id", "started_at"]).to_pydict().values(), strict=True))
    return {each: f"{run.manifest.created} {VERSION} {each} {began[each]}" for each in episode_ids}


def _draw(run: Run, paths: Mapping[str, Path], frames: Frames, progress: Progress) -> None:
    labeller, clips = Labeller(run.manifest), {}
    for episode in filter(frames.cameras, map(run.episode, paths)):
        usual = round(labeller.conventions(episode.row).control_hz / _FRAMES_A_SECOND)
        look = Look(stride=max(usual, math.ceil(len(episode.steps) / _MAX_FRAMES), 1))
        clips[paths[episode.row["episode_id"]]] = Clip(episode, labeller, look)
    if not clips:
        return
    progress.say(f"Drawing {len(clips)} of the episodes. --videos changes how many.")
    done, total = itertools.count(1), sum(len(clip.instants) for clip in clips.values())
    pool = ThreadPoolExecutor(frames.workers)
    with progress.counting("frames") as advance:
        try:
            jobs = [
                pool.submit(clip.write, frames, path, lambda: advance(next(done), total))
                for path, clip in clips.items()
            ]
            # One damaged recording does not stop the others.
            for error in filter(None, [job.exception() for job in jobs]):
                raise error
        finally:
            pool.shutdown(cancel_futures=True)
