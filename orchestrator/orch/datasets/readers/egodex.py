"""EgoDex: people's hands, tracked by a headset. It has poses and video, but no actions."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from orch.datasets import hdf5, rotations
from orch.datasets.episode import Channels, Demonstration, Entry, Footage, PerStep, Reader
from orch.datasets.files import find, last_number

_HZ = 30.0
_SPLIT = re.compile(r"part\d+|test|extra")
_POSE = ("x", "y", "z", "qw", "qx", "qy", "qz")
_WRISTS = Channels(
    [f"{side}_wrist_{axis}" for side in ("left", "right") for axis in _POSE],
    (["m"] * 3 + ["1"] * 4) * 2,
    "quaternion_wxyz",
)
_KEPT_ATTRIBUTES = ("environment", "object", "llm_type", "llm_objects", "llm_verbs")


class EgoDexReader(Reader):
    @classmethod
    def detects(cls, path: Path) -> bool:
        return hdf5.any_holds(path, "transforms")

    def entries(self) -> Iterator[Entry]:
        for file in find(self.path, "*.hdf5"):
            key, split = self.key(file).removesuffix(".hdf5"), file.parent.parent.name
            splits = [split] if _SPLIT.fullmatch(split) else []
            yield Entry(key, file, partial(_read, file), last_number(file.stem), splits)


def _read(file: Path) -> Demonstration:
    with hdf5.opened(file) as content:
        poses = _poses(content)
        metadata = {name: content.attrs[name] for name in _KEPT_ATTRIBUTES if name in content.attrs}
        return Demonstration(
            state=np.hstack([poses["leftHand"], poses["rightHand"]]),
            state_channels=_WRISTS,
            control_hz=_HZ,
            instruction=_instruction(content),
            footage=[Footage("head", file.with_suffix(".mp4"))],
            signals=hdf5.vectors(content, "confidences", "confidences/"),
            poses=poses,
            task=file.parent.name,
            robot="human",
            metadata=metadata | {"intrinsic": hdf5.optional(content, "camera/intrinsic")},
        )


def _poses(content: h5py.File) -> dict[str, PerStep]:
    transforms = hdf5.group(content, "transforms")
    names = list(transforms)
    matrices = np.stack([hdf5.numbers(transforms, name) for name in names])
    return dict(zip(names, rotations.poses(matrices), strict=True))


def _instruction(content: h5py.File) -> str | None:
    """A reversible task has a description for each direction, and says which was performed."""
    if hdf5.text(content, "llm_type") == "reversible":
        chosen = {"1": "llm_description", "2": "llm_description2"}
        attribute = chosen.get(hdf5.text(content, "which_llm_description") or "")
        return attribute and hdf5.text(content, attribute)
    return hdf5.text(content, "llm_description") or hdf5.text(content, "description")
