"""The frames that a policy was sent, drawn again and checked against their stored checksums."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from orch.extras import require_extra
from orch.present.frames import Frames
from orch.store.manifest import Manifest
from orch.store.schema import StoredEpisode
from orch_common.disk import appearing, writing
from orch_common.errors import BadInputError
from orch_common.values import Image


@dataclass(frozen=True)
class SentFrame:
    step: int
    camera: str
    path: Path
    # Whether it is, byte for byte, what the policy got.
    exact: bool


def steps_with_frames(episode: StoredEpisode) -> dict[int, dict[str, int]]:
    """The checksum of each camera's frame, by step."""
    return {
        step: {frame["camera"]: frame["checksum"] for frame in frames}
        for step, frames in enumerate(episode.steps["frames"].to_pylist())
        if frames
    }


def write_sent_frames(
    episode: StoredEpisode, manifest: Manifest, frames: Frames, folder: Path
) -> Iterator[SentFrame]:
    require_extra("video", "Video")
    if not (checksums := steps_with_frames(episode)):
        raise BadInputError(f"The policy was sent no frames in {episode.row['episode_id']}.")
    cameras = manifest.policy_description(episode.row["policy"]).cameras
    for step, images in zip(checksums, frames.draw(episode, cameras, list(checksums)), strict=True):
        for camera, image in sorted(images.items()):
            path = folder / f"{step:04d}_{file_name(camera)}.png"
            _save(image, path)
            yield SentFrame(
                step, camera, path, checksums[step].get(camera, -1) in _checksums(image)
            )


def file_name(text: str) -> str:
    return re.sub(r"[^\w=-]+", "_", text, flags=re.ASCII)[:200]


def _checksums(image: Image) -> Iterator[int]:
    """A frame was summed as it travelled, which across machines is compressed."""
    raw = Image.of(image.pixels())
    yield zlib.crc32(raw.data)
    yield zlib.crc32(raw.compress().data)


def _save(image: Image, path: Path) -> None:
    from PIL.Image import fromarray

    with writing(path), appearing(path) as partial:
        fromarray(image.pixels()).save(partial, "PNG")
