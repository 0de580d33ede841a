"""Draws several episodes at once, thinned to suit a page."""

import itertools
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from orch.analyse.labels import Labeller
from orch.present.clips import Clip, Look
from orch.present.frames import Frames
from orch.progress import Progress
from orch.store.reader import Run

_FRAMES_A_SECOND = 10
_MAX_FRAMES = 400


def draw(run: Run, paths: Mapping[str, Path], frames: Frames, progress: Progress) -> None:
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
