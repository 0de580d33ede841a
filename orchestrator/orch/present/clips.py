"""An episode as a video in real time, captioned with its events."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from orch.analyse.labels import Labeller, Row
from orch.extras import require_extra
from orch.present.frames import Frames
from orch.store.schema import StoredEpisode
from orch.video import VideoWriter
from orch_common.errors import BadInputError
from orch_common.values import Pixels

_STRIP_HEIGHT, _BAR_HEIGHT, _MARGIN, _FONT_SIZE = 44, 3, 8, 13
_BACKGROUND, _TEXT, _FAINT, _BAR = "#161b24", "#ffffff", "#97a1b3", "#8aa4ff"
# A dataset's pictures can be too small to carry a caption, or too large to be worth encoding.
_MIN_SIDE, _MAX_RECORDED_HEIGHT = 256, 720
_CAPTION_S = 1.5


@dataclass(frozen=True)
class Look:
    # Side by side. By default, the first that the simulator or dataset lists.
    cameras: Sequence[str] = ()
    # The side of a drawn frame in pixels; 0 for the camera's own.
    size: int = 0
    captions: bool = True
    # Draw every nth step.
    stride: int = 1


class Clip:
    def __init__(self, episode: StoredEpisode, labeller: Labeller, look: Look) -> None:
        require_extra("video", "Video")
        from PIL import ImageFont

        self._font = ImageFont.load_default(_FONT_SIZE)
        labeller.label(episode)
        self._episode, self._look = episode, look
        self._hz, self._last = labeller.conventions(episode.row).control_hz, len(episode.steps)
        self.instants = [*range(0, self._last, look.stride), self._last]

    def write(self, frames: Frames, path: Path, drawn: Callable[[], None]) -> None:
        """Calls `drawn` after each frame."""
        episode, look = self._episode, self._look
        cameras = list(dict.fromkeys(look.cameras or frames.cameras(episode)[:1]))
        pictures = frames.of(episode, cameras, self.instants, look.size) if cameras else ()
        filled, count = _without_gaps(pictures, cameras, len(self.instants)), 0
        with VideoWriter(path, self._hz / look.stride) as video:
            for instant, views in zip(self.instants, filled, strict=False):
                picture = _side_by_side(views, look.size)
                video.add(self._captioned(picture, instant) if look.captions else picture)
                count += 1
                drawn()
            if not count:
                name = episode.row["episode_id"]
                raise BadInputError(f"{name} has no pictures, nor states to draw.")

    def _captioned(self, picture: Pixels, instant: int) -> Pixels:
        from PIL import Image, ImageDraw

        width = picture.shape[1]
        strip = Image.new("RGB", (width, _STRIP_HEIGHT), _BACKGROUND)
        pen, font = ImageDraw.Draw(strip), self._font
        done = width * instant // max(self._last, 1)
        pen.rectangle((0, _STRIP_HEIGHT - _BAR_HEIGHT, done, _STRIP_HEIGHT), _BAR)
        upper, lower = caption(self._episode.row, instant, self._last, _CAPTION_S * self._hz)
        pen.text((_MARGIN, 3), upper, _TEXT, font)
        pen.text((_MARGIN, 21), lower, _FAINT, font)
        # On top, because a player's controls cover the bottom.
        return np.vstack([np.asarray(strip), picture])


def caption(row: Row, instant: int, last: int, lasts_steps: float) -> tuple[str, str]:
    """The latest event, and the step with the cause of failure once that has happened."""
    recent = [each for each in row["events"] if 0 <= instant - each["step"] < lasts_steps]
    recent.sort(key=lambda each: each["kind"] != "stall")  # it must not hide what led to it
    event = f"{recent[-1]['kind']} {recent[-1]['subject']}".strip() if recent else ""
    outcome = row["status"] if instant == last else ""
    if row["terminal_failure"] and instant >= (row["failure_step"] or 0):
        outcome = f"failure: {row['terminal_failure']}"
    return event, f"step {instant}/{last}   {outcome}".strip()


def _without_gaps(
    pictures: Iterable[Mapping[str, Pixels]], cameras: Sequence[str], count: int
) -> Iterator[list[Pixels]]:
    """Where a dataset lacks a picture its neighbour stands in, which keeps the video in time."""
    latest: dict[str, Pixels] = {}
    given = 0
    for wanted, each in enumerate(itertools.chain(pictures, [{}]), 1):
        latest |= each
        if cameras and len(latest) == len(cameras):
            yield from [[latest[name] for name in cameras]] * (min(wanted, count) - given)
            given = wanted


def _side_by_side(views: Sequence[Pixels], height: int) -> Pixels:
    from PIL import Image

    height = height or min(max(views[0].shape[0], _MIN_SIDE), _MAX_RECORDED_HEIGHT)
    sizes = [(max(round(view.shape[1] * height / view.shape[0]), 1), height) for view in views]
    resized = map(Image.Image.resize, map(Image.fromarray, views), sizes)
    return np.hstack([np.asarray(each) for each in resized])
