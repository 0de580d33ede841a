"""ABC, as its owners' tools export it: a folder for each episode."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pydantic

from orch.datasets.episode import Demonstration, Entry, Footage, PerStep, Reader, two_arms
from orch.datasets.files import find, read_json

_ROWS, _METADATA = "states_actions.bin", "episode_metadata.json"
_VIDEO = "combined_camera-images-rgb.mp4"
_SPLIT = re.compile(r"(train|val)_(real|sim)")
_ARMS = two_arms([f"joint_{number}" for number in range(1, 7)])
_WIDTH = 14
# The state, then the action.
_ROW = np.dtype(("<f8", 2 * _WIDTH))


class _Prompt(pydantic.BaseModel):
    frame: pydantic.NonNegativeInt
    prompt: str


class _PromptSource(pydantic.BaseModel):
    status: str | None = None


class _Metadata(pydantic.BaseModel):
    task_name: str | None = None
    instruction: str | None = None
    prompt_timeline: list[_Prompt] | None = None
    prompt_source: _PromptSource | None = None
    cameras: list[str] = ["combined"]
    num_steps: int | None = None
    fps: pydantic.PositiveFloat = 30.0
    t0_ns: int | None = None


_Subtasks = pydantic.RootModel[dict[int, str]]


class AbcReader(Reader):
    @classmethod
    def detects(cls, path: Path) -> bool:
        return any(file.name == _ROWS for file in find(path, _ROWS))

    def entries(self) -> Iterator[Entry]:
        for folder in dict.fromkeys(file.parent for file in find(self.path, _ROWS, _METADATA)):
            split = _SPLIT.fullmatch(folder.parent.name)
            splits = [split[1], split[0]] if split else []
            yield Entry(self.key(folder), folder / _ROWS, partial(_read, folder), splits=splits)


def _read(folder: Path) -> Demonstration:
    described, subtasks = folder / _METADATA, folder / "subtasks.json"
    metadata = read_json(described, _Metadata) if described.exists() else _Metadata()
    rows, cameras = _rows(folder / _ROWS, metadata.num_steps), metadata.cameras
    return Demonstration(
        action=rows[:, _WIDTH:],
        action_channels=_ARMS,
        state=rows[:, :_WIDTH],
        state_channels=_ARMS,
        control_hz=metadata.fps,
        instruction=_instruction(metadata, len(rows)),
        footage=[
            Footage(camera, folder / _VIDEO, tile=tile, tiles=len(cameras))
            for tile, camera in enumerate(cameras)
        ],
        task=metadata.task_name,
        metadata={
            "t0_ns": metadata.t0_ns,
            "subtasks": read_json(subtasks, _Subtasks).root if subtasks.exists() else None,
        },
    )


def _rows(file: Path, expected: int | None) -> PerStep:
    count, rest = divmod(size := file.stat().st_size, _ROW.itemsize)
    if rest or expected not in (None, count):
        wanted = f"{expected} rows" if expected else "whole rows"
        raise ValueError(f"it is truncated: {size} bytes are not {wanted} of {_ROW.itemsize}.")
    return np.fromfile(file, _ROW)


def _instruction(metadata: _Metadata, count: int) -> str | list[str] | None:
    if metadata.prompt_source and metadata.prompt_source.status == "excluded":
        return None
    if timeline := sorted(metadata.prompt_timeline or (), key=lambda each: each.frame):
        begun = np.searchsorted([each.frame for each in timeline], np.arange(count), "right")
        return [timeline[max(number - 1, 0)].prompt for number in begun]
    return metadata.instruction or re.sub(r"[-_\s]+", " ", metadata.task_name or "").strip() or None
