"""Camera video of one episode, encoded away from the control loop."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from orch_common.values import Pixels

_TIME_BASE = Fraction(1, 1000)
_ENCODER = {"preset": "veryfast", "tune": "zerolatency", "crf": "23"}
# Fragments, so that the file plays even if the server dies.
_CONTAINER = {"movflags": "frag_keyframe+empty_moov"}


class Recorder:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self._films: dict[str, _Film] = {}
        self._encoder = ThreadPoolExecutor(1)
        self._waiting: list[tuple[Mapping[str, Pixels], float]] = []
        self._jobs: list[Future[None]] = []

    def add(self, images: Mapping[str, Pixels], time_s: float) -> None:
        self._waiting.append(({camera: pixels.copy() for camera, pixels in images.items()}, time_s))

    def catch_up(self) -> None:
        """Encode what was added. Call it once the action is out, so as not to delay that."""
        self._jobs += [self._encoder.submit(self._encode, *each) for each in self._waiting]
        self._waiting.clear()

    def close(self) -> dict[str, Path]:
        """The file of each camera."""
        self.catch_up()
        self._encoder.shutdown()
        films, self._films = self._films, {}
        for film in films.values():
            film.close()
        while self._jobs:
            self._jobs.pop().result()
        return {camera: film.file for camera, film in films.items()}

    def _encode(self, images: Mapping[str, Pixels], time_s: float) -> None:
        for camera, pixels in images.items():
            if camera not in self._films:
                self._films[camera] = _Film(self.folder / f"{camera}.mp4", pixels)
            self._films[camera].add(pixels, time_s)


class _Film:
    def __init__(self, file: Path, first: Pixels) -> None:
        self.file = file
        self._container = av.open(file, "w", options=_CONTAINER)
        self._stream: Any = self._container.add_stream("libx264", options=_ENCODER)
        # H.264 needs even sides.
        self._stream.height, self._stream.width = (side + side % 2 for side in first.shape[:2])
        self._stream.codec_context.time_base = _TIME_BASE
        self._last = -1

    def add(self, pixels: Pixels, time_s: float) -> None:
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
        frame.pts = self._last = max(round(time_s / _TIME_BASE), self._last + 1)
        frame.time_base = _TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()
