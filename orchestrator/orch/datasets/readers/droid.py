"""Raw DROID: a folder for each episode, and one side file of instructions for them all."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pydantic

from orch.datasets import hdf5
from orch.datasets.episode import Channels, Demonstration, Entry, Footage, PerStep, Reader
from orch.datasets.files import find, read_json

_TRAJECTORY, _METADATA = "trajectory.h5", "metadata_*.json"
_ANNOTATIONS = "aggregated-annotations*.json"
# From an episode's file up to the release: its folder, date, outcome and lab.
_LEVELS_TO_RELEASE = 5
_NOMINAL_HZ = 15.0
_STATE = "observation/robot_state"
_POSE_KEYS = ("cartesian_position", "gripper_position")
_PAUSE_KEYS = ("observation/timestamp/skip_action", "observation/controller_info/movement_enabled")
_POSE = Channels(
    ("x", "y", "z", "roll", "pitch", "yaw", "gripper"),
    ["m"] * 3 + ["rad"] * 3 + ["normalised"],
    "euler_xyz",
    "hand_pose",
    {6: True},
)

_Annotations = pydantic.RootModel[dict[str, dict[str, str | None]]]


class _Metadata(pydantic.BaseModel, coerce_numbers_to_str=True):
    """Only these keys are read, so the collector's name never reaches the store."""

    uuid: str | None = None
    lab: str | None = None
    scene_id: str | None = None
    success: bool | None = None
    current_task: str | None = None
    wrist_cam_serial: str | None = None
    ext1_cam_serial: str | None = None
    ext2_cam_serial: str | None = None


class DroidReader(Reader):
    takes_annotations = True

    @classmethod
    def detects(cls, path: Path) -> bool:
        return any(file.name == _TRAJECTORY for file in find(path, _TRAJECTORY))

    def entries(self) -> Iterator[Entry]:
        side_file = self.annotations or self._side_file()
        annotations = read_json(side_file, _Annotations) if side_file else _Annotations({})
        for folder in dict.fromkeys(f.parent for f in find(self.path, _TRAJECTORY, _METADATA)):
            file = self.path if self.path.suffix == ".h5" else folder / _TRAJECTORY
            yield Entry(self.key(folder), file, partial(_read, file, annotations))

    def _side_file(self) -> Path | None:
        folders = [self.path, *self.path.parents[:_LEVELS_TO_RELEASE]]
        return next((file for folder in folders for file in folder.glob(_ANNOTATIONS)), None)


def _read(file: Path, annotations: _Annotations) -> Demonstration:
    described = next(file.parent.glob(_METADATA), None)
    metadata = read_json(described, _Metadata) if described else _Metadata()
    annotated = sorted(annotations.root.get(metadata.uuid or "", {}).items())
    wordings = [text for key, text in annotated if text and key.startswith("language_instruction")]
    with hdf5.opened(file) as content:
        task = metadata.current_task or hdf5.text(content, "current_task")
        clock_ms = hdf5.optional(content, "observation/timestamp/control/step_start")
        return Demonstration(
            action=_pose(content, "action"),
            action_channels=_POSE,
            state=_pose(content, _STATE),
            state_channels=_POSE,
            control_hz=_NOMINAL_HZ,
            time=None if clock_ms is None else (clock_ms - clock_ms[:1]) / 1000,
            instruction=wordings[0] if wordings else task,
            success=_success(file, content) if metadata.success is None else metadata.success,
            footage=[
                Footage(camera, file.parent / "recordings" / "MP4" / f"{serial}.mp4")
                for camera, serial in _serials(content, metadata).items()
            ],
            signals=_signals(content),
            task=task,
            robot="Panda",
            metadata=metadata.model_dump(include={"uuid", "lab", "scene_id"})
            | {"annotations": wordings},
        )


def _pose(content: h5py.File, group: str) -> PerStep:
    return np.column_stack([hdf5.numbers(content, f"{group}/{key}") for key in _POSE_KEYS])


def _success(file: Path, content: h5py.File) -> bool | None:
    success, failure = content.attrs.get("success"), content.attrs.get("failure")
    # With both false, the operator pressed neither button.
    if success or failure or (success is not None and failure is None):
        return bool(success)
    return {"success": True, "failure": False}.get(file.parent.parent.parent.name)


def _serials(content: h5py.File, metadata: _Metadata) -> dict[str, str]:
    named = {name: getattr(metadata, f"{name}_cam_serial") for name in ("wrist", "ext1", "ext2")}
    if any(named.values()):
        return {name: serial for name, serial in named.items() if serial}
    kinds = sorted(hdf5.vectors(content, "observation/camera_type").items())
    external = [serial for serial, kind in kinds if kind[0] != 0]
    return {
        f"ext{external.index(serial) + 1}" if serial in external else "wrist": serial
        for serial, _ in kinds
    }


def _signals(content: h5py.File) -> dict[str, PerStep]:
    signals = {key: hdf5.numbers(content, key) for key in _PAUSE_KEYS if key in content}
    for group in ("action", _STATE):
        for name, values in hdf5.vectors(content, group).items():
            if name not in _POSE_KEYS and not name.startswith("prev_"):
                signals[f"{group}/{name}"] = values
    return signals
