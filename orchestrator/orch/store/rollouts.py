"""Turns a rollout into the rows that are stored."""

import functools
import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from google.protobuf import json_format
from numpy.typing import NDArray

from orch.plan.episodes import Episode
from orch.run.rollout import PIECE_STEPS, Instant, Logged, Piece, Rollout, Step
from orch.store import schema
from orch.store.schema import StoredEpisode
from orch_common.records import Scene, Started
from orch_common.v1 import common_pb2, sim_pb2
from orch_common.values import to_json

Columns = dict[str, pa.Array]
Plain = dict[str, Sequence[Any]]

_STATUS = {
    sim_pb2.VERDICT_SUCCESS: "success",
    sim_pb2.VERDICT_FAILURE: "failure",
    sim_pb2.VERDICT_VOID: "void",
}
_EMPTY = {type(None)}
_FINAL = {name: f"final_{name}" for name in schema.INSTANT.names}
_STATE, _ACTION = Instant._fields.index("state"), Step._fields.index("action")


def stored_episode(rollout: Rollout) -> StoredEpisode:
    row = identity_columns(rollout.episode) | _outcome(rollout)
    if (started := rollout.started) is None:
        return StoredEpisode(row, pa.table({}))
    last = rollout.last_piece()
    plain, scenery = _plain_instants(last), _scenery(last, started)
    row |= {_FINAL[name]: _listed(plain[name][-1]) for name in _FINAL.keys() & plain.keys()}
    row |= {_FINAL[name]: column[-1].as_py() for name, column in scenery.items()}
    row |= _start_columns(started, rollout.pieces() if rollout.earlier else [last])
    if not rollout.earlier:
        return StoredEpisode(row, _steps_table(last, plain, scenery, 0))
    tables = (
        _steps_table(piece, _plain_instants(piece), _scenery(piece, started), number * PIECE_STEPS)
        for number, piece in enumerate(rollout.pieces())
    )
    return StoredEpisode(row, next(tables), tables)


def identity_columns(episode: Episode) -> dict[str, Any]:
    return {
        "episode_id": episode.id,
        "policy": episode.policy,
        "suite": episode.task.suite,
        "task_id": episode.task.task_id,
        "task_name": episode.task.name,
        "init_index": episode.init_index,
        "seed": episode.seed,
        "policy_seed": episode.policy_seed,
        "condition": episode.condition,
        "instruction": episode.instruction,
    }


def _outcome(rollout: Rollout) -> dict[str, Any]:
    finished = None if rollout.error is not None else rollout.finished
    status = _STATUS.get(finished.verdict, "unknown") if finished else "error"
    return {
        "status": status,
        "success": {"success": True, "failure": False}.get(status),
        "success_after_settling": finished and finished.success_after_settling,
        "note": (finished and finished.note) or None,
        "error": rollout.error and rollout.error.encode(errors="replace").decode(),
        "num_steps": rollout.num_steps,
        "total_reward": rollout.total_reward,
        "mean_latency_ms": rollout.thinking_ms / rollout.chunks if rollout.chunks else None,
        "attempts": rollout.attempts,
        "started_at": rollout.began,
        "duration_s": rollout.duration_s,
    }


def _start_columns(started: Started, pieces: Iterable[Piece]) -> dict[str, Any]:
    layout = started.layout and _layout_json(started.layout.SerializeToString())
    if not started.start_hash:
        return {"layout_json": layout}
    trajectory = hashlib.sha256(started.start_hash.encode())
    for piece in pieces:
        for values in (piece.instants[_STATE], piece.steps[_ACTION] if piece.steps else ()):
            trajectory.update(b"\0".join(map(_as_bytes, values)))
    return {
        "layout_json": layout,
        "start_hash": started.start_hash,
        "trajectory_hash": trajectory.hexdigest()[:32],
    }


def _as_bytes(value: Logged) -> bytes:
    return value.tobytes() if isinstance(value, np.ndarray) else str(value).encode()


@functools.lru_cache(maxsize=64)
def _layout_json(serialised: bytes) -> str:
    layout = common_pb2.Layout.FromString(serialised)
    for body in layout.bodies:
        body.ClearField("shapes")  # they would outweigh the rest of the episode's row
    return to_json(json_format.MessageToDict(layout, preserving_proto_field_name=True))


def _listed(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _steps_table(piece: Piece, instants: Plain, scenery: Columns, first_step: int) -> pa.Table:
    if not piece.steps:
        return pa.table({})
    given = dict(zip(Step._fields, piece.steps, strict=True))
    actions = given.pop("action")
    plain = instants | _filled(given | _by_kind("action", actions))
    plain["step"] = range(first_step, first_step + len(actions))
    # One conversion for all columns halves the cost of a short episode.
    # There is one more instant than there are steps.
    rows = pa.array(list(zip(*plain.values(), strict=False)), _struct(tuple(plain)))
    steps = pa.RecordBatch.from_struct_array(rows)
    for name, column in scenery.items():
        steps = steps.append_column(name, column[:-1])
    return pa.Table.from_batches([steps])


@functools.cache
def _struct(names: tuple[str, ...]) -> pa.StructType:
    return pa.struct([schema.STEPS.field(name) for name in names])


def _plain_instants(piece: Piece) -> Plain:
    times, states, frames, _, _, sim_states = piece.instants
    others = {"time": times, "frames": frames, "sim_state": sim_states}
    return _filled(_by_kind("state", states) | others)


def _scenery(piece: Piece, started: Started) -> Columns:
    _, _, _, scenes, goals, _ = piece.instants
    columns: Columns = {}
    if started.layout is not None and all(scenes):
        columns |= _scene_columns(scenes, started.layout)
    if started.goals and all(goals):
        columns["goals"] = _goal_column(goals, started.goals)
    return columns


def _filled(columns: Plain) -> Plain:
    return {name: values for name, values in columns.items() if set(map(type, values)) != _EMPTY}


def _by_kind(name: str, values: Sequence[Logged]) -> Plain:
    vectors = [None if isinstance(value, str) else value for value in values]
    texts = [value if isinstance(value, str) else None for value in values]
    return {name: vectors, f"{name}_json": texts}


def _scene_columns(scenes: Sequence[Scene], layout: common_pb2.Layout) -> Columns:
    bodies = pa.array([body.name for body in layout.bodies], pa.string())
    joints = pa.array([joint.name for joint in layout.joints], pa.string())
    poses = np.concatenate([scene.poses for scene in scenes])
    angles = np.concatenate([scene.joints for scene in scenes])
    pairs = np.concatenate([scene.contacts for scene in scenes])
    count = len(scenes)
    placed = [_tiled(bodies, count), _vectors(poses[:, :3]), _vectors(poses[:, 3:])]
    touching = [bodies.take(pairs[:, 0]), bodies.take(pairs[:, 1])]
    return {
        "objects": _lists(schema.OBJECT, placed, [len(bodies)] * count),
        "joints": _lists(schema.JOINT, [_tiled(joints, count), angles], [len(joints)] * count),
        "contacts": _lists(schema.CONTACT, touching, [len(scene.contacts) for scene in scenes]),
    }


def _goal_column(met: Sequence[Sequence[bool]], goals: Sequence[sim_pb2.Goal]) -> pa.Array:
    predicates = pa.array([goal.predicate for goal in goals])
    arguments = pa.array([goal.arguments[:] for goal in goals], pa.list_(pa.string()))
    fields = [_tiled(predicates, len(met)), _tiled(arguments, len(met)), np.ravel(met).astype(bool)]
    return _lists(schema.GOAL, fields, [len(goals)] * len(met))


def _tiled(values: pa.Array, times: int) -> pa.Array:
    return values.take(np.tile(np.arange(len(values)), times))


def _vectors(rows: NDArray[np.float64]) -> pa.Array:
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * rows.shape[1]
    return pa.ListArray.from_arrays(offsets, rows.ravel())


def _lists(kind: pa.StructType, fields: Sequence[Any], lengths: Sequence[int]) -> pa.Array:
    offsets = np.cumsum([0, *lengths], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, fields=list(kind)))
