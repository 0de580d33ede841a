"""What happened in one attempt at an episode."""

import time
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from orch.plan.episodes import Episode
from orch_common.records import Finished, Scene, Snapshot, Started, Transition
from orch_common.values import Image, Value, Vector, to_json

# A vector, JSON text for anything else, or None. A copy, so later changes cannot rewrite the log.
Logged = Vector | str | None

# zstd shrinks a real frame about twofold, and one of a single colour more than a thousandfold.
_BLANK_RATIO = 500


class Frame(NamedTuple):
    """The trace that an image leaves in the log."""

    camera: str
    checksum: int
    blank: bool


class Instant(NamedTuple):
    time: float
    state: Logged
    frames: list[Frame] | None
    scene: Scene | None
    goals: list[bool] | None
    sim_state: Vector | None


class Step(NamedTuple):
    action: Logged
    reward: float
    done: bool
    info_json: str | None
    # These three are set on the first step of a chunk only.
    debug_json: str | None
    latency_ms: float | None
    sim_ms: float | None


@dataclass(slots=True)
class Rollout:
    episode: Episode
    attempts: int = 1
    began: float = field(default_factory=time.time)
    duration_s: float = 0.0
    started: Started | None = None
    # Step i leads from instant i to instant i + 1.
    instants: list[Instant] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    finished: Finished | None = None
    error: str | None = None

    def observe(self, snapshot: Snapshot) -> None:
        observation = snapshot.observation
        frames = [_trace(*named) for named in sorted(observation.images.items())] or None
        self.instants.append(
            Instant(
                snapshot.time,
                logged(observation.state),
                frames,
                observation.scene,
                list(snapshot.goals) or None,
                snapshot.sim_state,
            )
        )

    def record(
        self,
        action: Logged,
        transition: Transition,
        debug: Mapping[str, Any] | None = None,
        latency_ms: float | None = None,
        sim_ms: float | None = None,
    ) -> None:
        self.steps.append(
            Step(
                action,
                float(transition.reward),
                bool(transition.done),
                to_json(transition.info) if transition.info else None,
                to_json(debug) if debug else None,
                latency_ms,
                sim_ms,
            )
        )
        self.observe(transition.snapshot)


def logged(value: Value) -> Logged:
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "fiub":
        return value.astype(np.float64)
    if isinstance(value, list | tuple) and value and all(type(x) in (int, float) for x in value):
        return np.array(value, np.float64)
    return None if value is None else to_json(value)


def _trace(camera: str, image: Image) -> Frame:
    data = image.data
    if image.compressed:
        blank = len(data) * _BLANK_RATIO < image.height * image.width * 3
    else:
        blank = data.startswith(data[3:259]) and data[3:] == data[:-3]
    return Frame(camera, zlib.crc32(data), blank)
