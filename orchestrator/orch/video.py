"""Writes MP4 files that browsers and training libraries can read."""

import os
import threading
from fractions import Fraction
from pathlib import Path
from typing import Self

import numpy as np

from orch.extras import require_extra
from orch_common.errors import BadInputError
from orch_common.values import Pixels


class VideoWriter:
    """H.264, with frame i at exactly i / fps. The file appears whole, or not at all."""

    def __init__(
        self, path: Path, fps: float, keyframe_interval: int | None = None, crf: int = 23
    ) -> None:
        require_extra("video", "Video")
        import av

        self._path = path
        self._partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}-{path.name}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._partial.touch()
        except OSError as error:
            raise BadInputError(f"Cannot write {path}: {error.strerror}.") from None
        self._file = av.open(str(self._partial.absolute()), "w", "mp4", {"movflags": "faststart"})
        options = {"crf": str(crf), "preset": "veryfast"}
        if keyframe_interval:
            options["g"] = str(keyframe_interval)
        rate = Fraction(fps).limit_denominator(1001)
        self._stream: av.VideoStream = self._file.add_stream("libx264", rate, options)
        self._stream.pix_fmt = "yuv420p"
        self._frames = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        try:
            with self._file:
                if error_type is None and self._frames:
                    self._file.mux(self._stream.encode())
            if error_type is None and self._frames:
                self._partial.replace(self._path)
        finally:
            self._partial.unlink(missing_ok=True)

    def add(self, pixels: Pixels) -> None:
        import av

        height, width, _ = pixels.shape
        # H.264 keeps one colour for each 2 x 2 pixels.
        even = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        if not self._frames:
            self._stream.height, self._stream.width = even.shape[:2]
        frame = av.VideoFrame.from_ndarray(even, format="rgb24")
        frame.pts = self._frames
        self._file.mux(self._stream.encode(frame))
        self._frames += 1
