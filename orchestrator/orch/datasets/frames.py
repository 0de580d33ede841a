"""An ingested episode's pictures, read from the files that it refers to."""

import io
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, TypedDict

import av
import numpy as np
from PIL import Image

from orch.datasets.files import DamagedFileError, reading
from orch.datasets.parquet import RowCursor
from orch.store.schema import StoredEpisode
from orch_common.errors import unknown_name
from orch_common.values import Pixels

_IMAGES_IN_A_BATCH = 16


class _Reference(TypedDict):
    camera: str
    path: str
    time: float | None
    key: str | None
    index: int | None


def dataset_frames(
    episode: StoredEpisode, cameras: Sequence[str] | None = None, folder: Path = Path()
) -> Iterator[dict[str, Pixels]]:
    """For each step, upright RGB from each camera that has a picture of it.

    Relative paths start from `folder`, which is the run's.
    """
    known = {camera["name"]: camera for camera in episode.row["cameras"] or ()}
    wanted = list(known if cameras is None else cameras)
    for name in set(wanted) - set(known):
        raise unknown_name("camera", name, known)
    steps = [
        {each["camera"]: each for each in references or () if each["camera"] in wanted}
        for references in episode.steps["images"].to_pylist()
    ]
    with ExitStack() as stack:
        streams = {
            name: stack.enter_context(
                closing(_pictures(folder, [s[name] for s in steps if name in s]))
            )
            for name in wanted
        }
        for step in steps:
            found = {name: next(streams[name], None) for name in step}
            yield {name: _upright(p, known[name]) for name, p in found.items() if p is not None}


def _upright(pixels: Pixels, camera: dict[str, Any]) -> Pixels:
    height = len(pixels) // camera["tiles"]
    pixels = pixels[camera["tile"] * height :][:height]
    rows, colours = (-1 if camera[flag] else 1 for flag in ("upside_down", "bgr"))
    return np.ascontiguousarray(pixels[::rows, :, ::colours])


def _pictures(folder: Path, references: Sequence[_Reference]) -> Generator[Pixels]:
    file, key = folder / references[0]["path"], references[0]["key"]
    rows = [each["index"] or 0 for each in references]
    with reading(file):
        if key is None:
            yield from _video(file, references)
        elif file.suffix == ".parquet":
            yield from _parquet(file, key, rows)
        else:
            yield from _hdf5(file, key, rows)


def _hdf5(file: Path, key: str, rows: Sequence[int]) -> Iterator[Pixels]:
    from orch.datasets import hdf5  # a real robot's videos are read without h5py

    with hdf5.opened(file) as content:
        array = content[key]
        for row in rows:
            yield array[row] if hdf5.is_rgb(array) else _decoded(array[row].tobytes())


def _parquet(file: Path, key: str, rows: Sequence[int]) -> Iterator[Pixels]:
    cursor = RowCursor(file, [key], _IMAGES_IN_A_BATCH)
    for row in rows:
        yield _decoded(cursor.rows(row, row + 1)[key][0].as_py()["bytes"])


def _decoded(encoded: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(encoded), formats=["JPEG", "PNG"]).convert("RGB"))


def _video(file: Path, references: Sequence[_Reference]) -> Iterator[Pixels]:
    try:
        with av.open(file) as container:
            shown = yield from _matching_frames(container, references)
    except av.FFmpegError as error:
        raise ValueError(f"it cannot be decoded: {error.strerror}.") from error
    # A recorder may stop one frame early.
    if shown < len(references) - 1:
        raise DamagedFileError(file, f"it has {shown} of the episode's {len(references)} frames.")


def _matching_frames(
    container: av.container.InputContainer, references: Sequence[_Reference]
) -> Generator[Pixels, None, int]:
    stream, shown = container.streams.video[0], 0
    start_s, slack_s = references[0]["time"], 0.5 / float(stream.average_rate or 30)
    if start_s and stream.time_base:
        container.seek(max(int((start_s - slack_s) / stream.time_base), 0), stream=stream)

    def due(reference: _Reference, number: int, time: float) -> bool:
        if reference["time"] is None:
            return number >= (reference["index"] or 0)
        return time >= reference["time"] - slack_s

    for number, frame in enumerate(container.decode(stream)):
        while due(references[shown], number, frame.time):
            yield np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
            shown += 1
            if shown == len(references):
                return shown
    return shown
