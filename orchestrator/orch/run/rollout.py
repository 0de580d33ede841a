"""What happened in one attempt at an episode."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from zlib_ng import zlib_ng

from orch.plan.episodes import Episode
from orch.run.spool import Spool
from orch_common.records import Finished, Scene, Snapshot, Started, Transition
from orch_common.values import Image, Value, Vector, to_json

# A vector, JSON text for anything else, or None. A copy, so later changes cannot rewrite the log.
Logged = Vector | str | None

# zstd shrinks a real frame about twofold, and one of a single colour more than a thousandfold.
_BLANK_RATIO = 500
# A longer episode waits on disk, unless it has a scene, which is labelled as a whole.
PIECE_STEPS = 8192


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


class Piece(NamedTuple):
    """A stretch of an episode, by column. It has one more instant than it has steps."""

    instants: Sequence[Sequence[Any]]
    steps: Sequence[Sequence[Any]]


@dataclass(slots=True)
class Rollout:
    episode: Episode
    attempts: int = 1
    began: float = field(default_factory=time.time)
    duration_s: float = 0.0
    started: Started | None = None
    num_steps: int = 0
    total_reward: float = 0.0
    chunks: int = 0
    thinking_ms: float = 0.0
    earlier: Spool[Piece] | None = None
    # Since the earlier pieces. Step i leads from instant i to instant i + 1.
    instants: list[Instant] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    finished: Finished | None = None
    error: str | None = None

    def observe(self, snapshot: Snapshot) -> None:
        observation = snapshot.observation
        images = observation.images
        frames = [_trace(*named) for named in sorted(images.items())] if images else None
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
        step = Step(
            action,
            float(transition.reward),
            bool(transition.done),
            to_json(transition.info) if transition.info else None,
            to_json(debug) if debug else None,
            latency_ms,
            sim_ms,
        )
        if len(self.steps) == PIECE_STEPS and self.instants[0].scene is None:
            self._set_aside()
        # In this order, a value that cannot be logged leaves no half of a step behind.
        self.observe(transition.snapshot)
        self.steps.append(step)
        self.num_steps += 1
        if latency_ms is not None:
            self.chunks += 1
            self.thinking_ms += latency_ms
        self.total_reward += step.reward

    def pieces(self) -> Iterator[Piece]:
        yield from self.earlier or ()
        yield self.last_piece()

    def last_piece(self) -> Piece:
        return Piece(_columns(self.instants), _columns(self.steps))

    def _set_aside(self) -> None:
        self.earlier = self.earlier or Spool()
        self.earlier.append(self.last_piece())
        self.instants, self.steps = self.instants[-1:], []


def logged(value: Value) -> Logged:
    if type(value) is int:
        return str(value)
    if type(value) in (dict, str):
        return to_json(value)
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "fiub":
        return value.astype(np.float64)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple) and value and all(type(x) in (int, float) for x in value):
        return np.array(value, np.float64)
    return None if value is None else to_json(value)


def _columns(rows: Sequence[tuple[Any, ...]]) -> list[list[Any]]:
    # zip(*rows) would make an iterator for each row, which keeps the garbage collector busy.
    return [list(map(itemgetter(n), rows)) for n in range(len(rows[0]))] if rows else []


def _trace(camera: str, image: Image) -> Frame:
    data = image.data
    if image.compressed:
        blank = len(data) * _BLANK_RATIO < image.height * image.width * 3
    else:
        blank = data.startswith(data[3:259]) and data[3:] == data[:-3]
    return Frame(camera, zlib_ng.crc32(data), blank)
