"""What passes between a simulator, the episode loop and a policy at every step.

Each mirrors the message of the same name in protos/, which documents the fields. Messages that are
sent once (descriptions, Reset, Start, Layout) have no mirror and are used as they are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orch_common.v1 import common_pb2, sim_pb2
from orch_common.values import Image, Value, Vector


@dataclass(slots=True)
class Scene:
    poses: Vector  # bodies x 7
    joints: Vector
    contacts: NDArray[np.int64]  # pairs x 2


@dataclass(slots=True)
class Observation:
    state: Value = None
    images: Mapping[str, Image] = field(default_factory=dict)
    scene: Scene | None = None


@dataclass(slots=True)
class Snapshot:
    observation: Observation
    time: float = 0.0
    goals: Sequence[bool] = ()
    sim_state: Vector | None = None


@dataclass(slots=True)
class Started:
    snapshot: Snapshot
    start_hash: str = ""
    layout: common_pb2.Layout | None = None
    goals: Sequence[sim_pb2.Goal] = ()


@dataclass(slots=True)
class Transition:
    snapshot: Snapshot
    reward: float = 0.0
    done: bool = False
    info: Mapping[str, Any] | None = None


@dataclass(slots=True)
class Finished:
    snapshot: Snapshot
    verdict: sim_pb2.Verdict = sim_pb2.VERDICT_UNSPECIFIED
    success_after_settling: bool | None = None
    note: str = ""
    videos: Mapping[str, bytes] = field(default_factory=dict)
    physics_s: float = 0.0
    rendering_s: float = 0.0


@dataclass(slots=True)
class Chunk:
    """A policy's answer: actions to apply in order, and debug values to log with the first."""

    actions: Sequence[Value]
    debug: Mapping[str, Any] | None = None
