"""Turns a demonstration into the columns of the store."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from orch.datasets.episode import Channels, Demonstration, Footage, PerStep
from orch.store import schema
from orch.store.schema import StoredEpisode
from orch_common.values import to_json

Columns = dict[str, pa.Array]


def stored_demonstration(demo: Demonstration) -> StoredEpisode:
    """All but the columns that say which episode it is."""
    count = _length(demo)
    observed = _observed_columns(demo, count)
    final_state = demo.final_state
    if demo.observed_after:
        # Each row then holds what the next step saw, and the first step's view was not recorded.
        final_state = None if demo.state is None else demo.state[-1]
        earlier = pa.array(np.arange(-1, count - 1), mask=np.arange(count) == 0)
        observed = {name: column.take(earlier) for name, column in observed.items()}
    row = _episode_columns(demo)
    row["final_state"] = None if final_state is None else np.ravel(final_state).tolist()
    return StoredEpisode(row, pa.table(_step_columns(demo, count) | observed))


def _length(demo: Demonstration) -> int:
    names = ("action", "state", "time", "reward", "done", "sim_state")
    given = {name: getattr(demo, name) for name in names} | {**demo.signals, **demo.poses}
    if not isinstance(demo.instruction, str):
        given["instruction"] = demo.instruction
    lengths = {name: len(values) for name, values in given.items() if values is not None}
    first, count = next(iter(lengths.items()), ("", 0))
    for name, length in lengths.items():
        if length != count:
            raise ValueError(f"{first} has {count} rows, but {name} has {length}.")
    if not count:
        raise ValueError("the episode has no steps.")
    return count


def _episode_columns(demo: Demonstration) -> dict[str, Any]:
    success = None if demo.success is None else bool(demo.success)
    texts = [demo.instruction] if isinstance(demo.instruction, str) else demo.instruction or ()
    grippers = demo.action_channels.grippers.items()
    return {
        "instruction": next((text for text in texts if text), None),
        "success": success,
        "status": {True: "success", False: "failure", None: "unknown"}[success],
        "task_name": demo.task,
        "robot": demo.robot,
        "control_hz": demo.control_hz,
        "action_kind": demo.action_channels.kind,
        **_channel_columns("action", demo.action, demo.action_channels),
        **_channel_columns("state", demo.state, demo.state_channels),
        "grippers": [{"index": index, "high_closes": closes} for index, closes in grippers],
        "cameras": [_camera(footage) for footage in demo.footage],
        "metadata_json": to_json(demo.metadata) if demo.metadata else None,
    }


def _channel_columns(name: str, values: PerStep | None, channels: Channels) -> dict[str, Any]:
    if values is None:
        return {}
    width = np.size(values[0])
    if channels.names is not None and len(channels.names) != width:
        raise ValueError(f"the {name} has {width} elements, not {len(channels.names)}.")
    return {
        f"{name}_names": channels.names and list(channels.names),
        f"{name}_units": channels.units and list(channels.units),
        f"{name}_rotation": channels.rotation,
    }


def _camera(footage: Footage) -> dict[str, Any]:
    return {"name": footage.camera} | {
        name: getattr(footage, name) for name in schema.CAMERA.names if name != "name"
    }


def _step_columns(demo: Demonstration, count: int) -> Columns:
    steps = np.arange(count)
    time = steps / demo.control_hz if demo.time is None and demo.control_hz else demo.time
    scalars = {"time": (time, float), "reward": (demo.reward, float), "done": (demo.done, bool)}
    columns = {"step": pa.array(steps)} | {
        name: pa.array(np.asarray(values, kind).reshape(count))
        for name, (values, kind) in scalars.items()
        if values is not None
    }
    for name, values in (("action", demo.action), ("sim_state", demo.sim_state)):
        if values is not None:
            columns[name] = _vectors([values])
    if demo.instruction is not None and not isinstance(demo.instruction, str):
        columns["instruction"] = pa.array(demo.instruction, pa.string())
    return columns


def _observed_columns(demo: Demonstration, count: int) -> Columns:
    columns = {}
    if demo.state is not None:
        columns["state"] = _vectors([demo.state])
    if demo.signals:
        values = _vectors(list(demo.signals.values()))
        columns["signals"] = _named(schema.SIGNAL, list(demo.signals), [values], count)
    if demo.poses:
        columns["objects"] = _pose_column(demo.poses, count)
    if demo.footage:
        columns["images"] = _image_column(demo.footage, count)
    return columns


def _pose_column(poses: Mapping[str, PerStep], count: int) -> pa.Array:
    rows = np.stack(list(poses.values()), axis=1).reshape(-1, 7)
    fields = [_vectors([rows[:, :3]]), _vectors([rows[:, 3:]])]
    return _named(schema.OBJECT, list(poses), fields, count)


def _image_column(footage: Sequence[Footage], count: int) -> pa.Array:
    times = np.zeros((count, len(footage)))
    rows = np.zeros((count, len(footage)), np.int64)
    for number, each in enumerate(footage):
        times[:, number] = 0 if each.times is None else each.times
        rows[:, number] = np.arange(count) if each.rows is None else each.rows
    timed = np.tile([each.times is not None for each in footage], count)
    fields = [
        _tiled([str(each.path) for each in footage], count),
        pa.array(times.ravel(), mask=~timed),
        _tiled([each.key for each in footage], count),
        pa.array(rows.ravel(), mask=timed),
    ]
    return _named(schema.IMAGE, [each.camera for each in footage], fields, count)


def _vectors(blocks: Sequence[PerStep]) -> pa.Array:
    """A list of doubles for each block at the first step, then at the second, and so on."""
    count = len(blocks[0])
    flat = [np.reshape(block, (count, -1)) for block in blocks]
    offsets = np.zeros(count * len(flat) + 1, np.int32)
    np.cumsum(np.tile([block.shape[1] for block in flat], count), out=offsets[1:])
    return pa.ListArray.from_arrays(offsets, np.hstack(flat, dtype=np.float64).ravel())


def _named(kind: pa.StructType, names: list[str], fields: list[pa.Array], count: int) -> pa.Array:
    """At each step, one struct for each name."""
    structs = pa.StructArray.from_arrays([_tiled(names, count), *fields], fields=list(kind))
    return pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * len(names), structs)


def _tiled(texts: Sequence[str | None], times: int) -> pa.Array:
    return pa.array(texts, pa.string()).take(np.tile(np.arange(len(texts)), times))
