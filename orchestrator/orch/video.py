"""Writes MP4 files that browsers and training libraries can read."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import numpy as np

from orch.extras import require_extra
from orch_common.disk import appearing, writing
from orch_common.values import Pixels


class VideoWriter:
    """H.264, with frame i at exactly i / fps. The file appears whole, or not at all."""

    def __init__(
        self, path: Path, fps: float, keyframe_interval: int | None = None, crf: int = 23
    ) -> None:
        require_extra("video", "Video")
        import av

        self._path = path
        with writing(path), ExitStack() as opened:
            partial = opened.enter_context(appearing(path))
            partial.touch()
            self._file = av.open(str(partial), "w", "mp4", {"movflags": "faststart"})
            opened.enter_context(self._file)
            self._opened = opened.pop_all()
        options = {"crf": str(crf), "preset": "veryfast"}
        if keyframe_interval:
            options["g"] = str(keyframe_interval)
        rate = Fraction(fps).limit_denominator(1001)
        self._stream: av.VideoStream = self._file.add_stream("libx264", rate, options)
        self._stream.pix_fmt = "yuv420p"
        self._frames = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        with writing(self._path):
            if error[0] is not None:
                self._opened.__exit__(*error)
                return
            with self._opened:
                self._file.mux(self._stream.encode())

    def add(self, pixels: Pixels) -> None:
        import av

        height, width, _ = pixels.shape
        # H.264 keeps one colour for each 2 x 2 pixels.
        even = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        if not self._frames:
            self._stream.height, self._stream.width = even.shape[:2]
        frame = av.VideoFrame.from_ndarray(even, format="rgb24")
        frame.pts = self._frames
        with writing(self._path):
            self._file.mux(self._stream.encode(frame))
        self._frames += 1
