"""ALOHA and Mobile ALOHA: one HDF5 file for each episode."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from orch.datasets import hdf5
from orch.datasets.episode import Channels, Demonstration, Entry, Footage, Reader, two_arms
from orch.datasets.files import find, last_number

_NOMINAL_HZ = 50.0
_ARMS = two_arms(("waist", "shoulder", "elbow", "forearm_roll", "wrist_angle", "wrist_rotate"))
_WIDTH = 14
_ARMS_AND_BASE = replace(
    _ARMS,
    names=[*(_ARMS.names or ()), "base_linear", "base_angular"],
    units=[*(_ARMS.units or ()), "m/s", "rad/s"],
)


class AlohaReader(Reader):
    @classmethod
    def detects(cls, path: Path) -> bool:
        return hdf5.any_holds(path, "observations/qpos")

    def entries(self) -> Iterator[Entry]:
        for file in find(self.path, "*episode_*.hdf5"):
            key = self.key(file).removesuffix(".hdf5")
            yield Entry(key, file, partial(_read, file), last_number(file.stem))


def _read(file: Path) -> Demonstration:
    with hdf5.opened(file) as content:
        action, state = hdf5.numbers(content, "action"), hdf5.numbers(content, "observations/qpos")
        base = hdf5.optional(content, "base_action")
        signals = hdf5.vectors(content, "observations")
        # Forks keep the layout for other robots, whose joints we cannot name.
        channels = _ARMS if action.shape[1:] == (_WIDTH,) else Channels()
        if base is not None:
            action = np.hstack([action, base])
            channels = _ARMS_AND_BASE if channels is _ARMS else channels
        return Demonstration(
            action=action,
            action_channels=channels,
            state=state,
            state_channels=_ARMS if state.shape[1:] == (_WIDTH,) else Channels(),
            control_hz=_NOMINAL_HZ,
            footage=list(_footage(file, content)),
            signals={name: values for name, values in signals.items() if name != "qpos"},
            task=file.parent.name,
            robot="aloha" if base is None else "mobile_aloha",
            metadata={"sim": content.attrs.get("sim"), "mirrored": file.name.startswith("mirror")},
        )


def _footage(file: Path, content: h5py.File) -> Iterator[Footage]:
    for camera, array in hdf5.arrays(content, "observations/images").items():
        # The recorder hands RGB to OpenCV's JPEG encoder, which takes it for BGR.
        jpeg = array.ndim == 2 and array.dtype == "uint8"
        if jpeg or hdf5.is_rgb(array):
            yield Footage(camera, file, array.name, bgr=jpeg)
