"""The videos beside a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from orch.analyse.labels import VERSION
from orch.present.report.media import Media
from orch.progress import Progress
from orch.store.reader import Run
from orch_common.errors import OrchError

DEFAULT_VIDEOS = 8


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
            from orch.present.frames import Frames  # with gRPC, which is slow to import
            from orch.present.report.drawing import draw

            with Frames(run, progress, sim, sim_option) as frames:
                draw(run, missing, frames, progress)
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
