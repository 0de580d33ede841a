"""The videos beside a page."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from orch.analyse.labels import VERSION
from orch.present.report.media import Media
from orch.progress import Progress
from orch.store.reader import Run
from orch_common.errors import OrchError

if TYPE_CHECKING:
    from orch.present.frames import Frames

DEFAULT_VIDEOS = 8


@dataclass(frozen=True)
class Videos:
    # By episode id.
    files: dict[str, Path] = field(default_factory=dict)
    # Why some are missing, with the fix.
    obstacle: str | None = None


class VideoMaker:
    """Starts the simulator for the first video that is missing, and keeps it until closed."""

    def __init__(
        self,
        run: Run,
        media: Media,
        progress: Progress,
        sim: object = None,
        sim_option: Mapping[str, str] | None = None,
    ) -> None:
        self._run, self._media, self._progress = run, media, progress
        self._sim, self._sim_option, self._opened = sim, sim_option, ExitStack()

    def videos(self, episode_ids: Sequence[str]) -> Videos:
        """In real time, so that two stay in step. One that is already there is not drawn again."""
        keys, obstacle = _keys(self._run, episode_ids), None
        wanted = {each: self._media.path(key, ".mp4") for each, key in keys.items()}
        if missing := {each: path for each, path in wanted.items() if not path.exists()}:
            from orch.present.report.drawing import draw

            try:
                draw(self._run, missing, self._frames, self._progress)
            except OrchError as error:  # a page without video is still worth having
                obstacle = f"Videos are missing. {error}"
                self._progress.say(obstacle)
        return Videos({each: path for each, path in wanted.items() if path.exists()}, obstacle)

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def _frames(self) -> "Frames":
        from orch.present.frames import Frames  # with gRPC, which is slow to import

        frames = Frames(self._run, self._progress, self._sim, self._sim_option)
        return self._opened.enter_context(frames)


def _keys(run: Run, episode_ids: Sequence[str]) -> dict[str, str]:
    """They tell attempts apart: resuming runs an error again, under the same id."""
    if not episode_ids:
        return {}
    began = dict(zip(*run.episodes(["episode_id", "started_at"]).to_pydict().values(), strict=True))
    return {each: f"{run.manifest.created} {VERSION} {each} {began[each]}" for each in episode_ids}
