"""Turns a user's plain class or function into a Policy."""

import copy
import inspect
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from orch_common import identity
from orch_common.batching import Batcher
from orch_common.errors import BadInputError
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.isolation import episode_copy
from orch_common.options import call_with_options, without_secrets
from orch_common.records import Chunk, Observation, Scene
from orch_common.sources import code_digest
from orch_common.v1 import common_pb2, policy_pb2
from orch_common.values import Pixels, Value

_DEFAULT_BATCH_SIZE = 16


@dataclass(slots=True)
class PolicyInput:
    """What a user's `act` is given."""

    instruction: str
    state: Value
    images: dict[str, Pixels]
    scene: Scene | None  # for a privileged policy
    step: int  # actions already returned in this episode
    rng: np.random.Generator  # seeded for this episode
    memory: dict[str, Any]  # the policy's own; empty when the episode starts
    start: policy_pb2.Start


def as_policy(target: Any, options: Mapping[str, str] | None = None) -> Policy:
    """`target` is a Policy, an object with `act` or `act_batch`, a function, or a class of one."""
    options = options or {}
    if inspect.isclass(target):
        target = call_with_options(target, options)
    elif options:
        raise BadInputError(f"Only a class takes options, and {_name(target)!r} is not one.")
    return target if isinstance(target, Policy) else _UserPolicy(target, options)


class _UserPolicy(Policy):
    def __init__(self, target: Any, options: Mapping[str, str]) -> None:
        if not (hasattr(target, "act") or hasattr(target, "act_batch") or callable(target)):
            raise BadInputError(f"{_name(target)!r} needs a method `act(observation)`.")
        self._target = target
        self._description = _describe(target, options)
        # `reset` may clear state inside the shared model, so such episodes cannot overlap.
        self._turn = threading.Semaphore() if hasattr(target, "reset") else None
        self._model_lock = threading.Lock()
        self._batcher: Batcher[PolicyInput, Any] | None = None
        if hasattr(target, "act_batch"):
            self._batcher = Batcher(self._act_batch, self._description.batch_size)

    def describe(self) -> policy_pb2.PolicyDescription:
        return self._description

    def _act_batch(self, batch: Sequence[PolicyInput]) -> Any:
        """A batch that fails is tried again in halves, so it must leave its episodes unchanged."""
        saved = [(each.rng.bit_generator.state, _shallow(each.memory)) for each in batch]
        try:
            return self._target.act_batch(batch)
        except Exception:
            for each, (rng_state, memory) in zip(batch, saved, strict=True):
                each.rng.bit_generator.state = rng_state
                each.memory.clear()
                each.memory.update(memory)
            raise

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        if self._turn is not None:
            self._turn.acquire()
        if self._batcher is not None:
            self._batcher.join()
        try:
            return _UserEpisode(self._description, start, self._begin(start), self._end)
        except BaseException:
            self._end()
            raise

    def _begin(self, start: policy_pb2.Start) -> Callable[[PolicyInput], Any]:
        if self._turn is not None:
            reset = self._target.reset
            reset(*[start][: len(inspect.signature(reset).parameters)])
        if self._batcher is not None:
            return self._batcher.submit
        own = self._target if self._turn is not None else episode_copy(self._target)
        act = getattr(own, "act", own)

        def act_alone(given: PolicyInput) -> Any:
            with self._model_lock:
                return act(given)

        return act_alone

    def _end(self) -> None:
        if self._batcher is not None:
            self._batcher.leave()
        if self._turn is not None:
            self._turn.release()

    def close(self) -> None:
        if self._batcher is not None:
            self._batcher.close()


def _shallow(memory: Mapping[str, Any]) -> dict[str, Any]:
    return {k: copy.copy(v) if isinstance(v, list | deque | dict) else v for k, v in memory.items()}


class _UserEpisode(PolicyEpisode):
    def __init__(
        self,
        description: policy_pb2.PolicyDescription,
        start: policy_pb2.Start,
        act: Callable[[PolicyInput], Any],
        end: Callable[[], None],
    ) -> None:
        self._cameras = [camera.name for camera in description.cameras]
        self._start, self._act, self._end = start, act, end
        self._vector_actions = bool(start.action.names or description.action.names)
        self._rng = np.random.default_rng(start.seed)
        self._memory: dict[str, Any] = {}
        self._step = 0

    def act(self, observation: Observation) -> Chunk:
        if missing := [name for name in self._cameras if name not in observation.images]:
            raise BadInputError(f"The observation lacks the image {missing[0]!r}.")
        images = {name: observation.images[name].pixels() for name in self._cameras}
        answer = self._act(
            PolicyInput(
                self._start.instruction,
                observation.state,
                images,
                observation.scene,
                self._step,
                self._rng,
                self._memory,
                self._start,
            )
        )
        chunk = self._as_chunk(answer)
        self._step += len(chunk.actions)
        return chunk

    def _as_chunk(self, answer: Any) -> Chunk:
        if isinstance(answer, Chunk):
            actions = answer.actions
            return Chunk(_vectors(actions) if self._vector_actions else actions, answer.debug)
        return Chunk(_vectors(answer) if self._vector_actions else [answer])

    def close(self) -> None:
        self._end()


def _vectors(actions: Any) -> Sequence[Value]:
    """One action or several, as arrays, lists or torch tensors on any device."""
    try:
        rows = np.array(actions.tolist() if hasattr(actions, "tolist") else actions, np.float64)
    except (TypeError, ValueError):
        rows = None
    if rows is None or rows.ndim not in (1, 2):
        raise BadInputError(f"`act` must return a vector, or a chunk of them, not {actions!r:.80}.")
    return list(np.atleast_2d(rows))


def _describe(target: Any, options: Mapping[str, str]) -> policy_pb2.PolicyDescription:
    cameras = getattr(target, "cameras", ())
    batched = hasattr(target, "act_batch")
    return policy_pb2.PolicyDescription(
        identity=_identity(target, options),
        action=getattr(target, "action_spec", None),
        state=getattr(target, "state_spec", None),
        cameras=[_camera(each) for each in ([cameras] if isinstance(cameras, str) else cameras)],
        control_hz=getattr(target, "control_hz", 0),
        deterministic=getattr(target, "deterministic", False),
        privileged=getattr(target, "privileged", False),
        batch_size=getattr(target, "batch_size", _DEFAULT_BATCH_SIZE) if batched else 1,
        max_episodes=1 if hasattr(target, "reset") else 0,
    )


def _camera(camera: str | common_pb2.Camera) -> common_pb2.Camera:
    return common_pb2.Camera(name=camera) if isinstance(camera, str) else camera


def _name(target: Any) -> str:
    return str(getattr(target, "__name__", type(target).__name__))


def _identity(target: Any, options: Mapping[str, str]) -> common_pb2.Identity:
    named = getattr(target, "checkpoint", None)  # this may also be the loaded weights
    checkpoint = str(named) if isinstance(named, str | Path) else options.get("checkpoint", "")
    checkpoint = without_secrets({"checkpoint": checkpoint})["checkpoint"]
    weights = Path(checkpoint).expanduser()
    return common_pb2.Identity(
        name=_name(target),
        code=code_digest(inspect.getmodule(target)),
        # By content, since training overwrites a file under the same name.
        checkpoint=identity.digest(weights) if checkpoint and weights.exists() else checkpoint,
        details=without_secrets(options),
    )
