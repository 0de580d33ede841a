"""The one episode loop."""

import math
import time
import traceback
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from orch.plan.episodes import Episode, Protocol
from orch.run.rollout import Rollout, logged
from orch_common.errors import FaultError, OrchError, describe_error
from orch_common.interfaces import Policy, PolicyEpisode, Sim, SimEpisode
from orch_common.records import Chunk, Observation, Started
from orch_common.v1 import policy_pb2, sim_pb2
from orch_common.values import Value, as_vector
from orch_common.wire import check_chunk_length

Result = TypeVar("Result")


class Loop:
    """Plays episodes of one policy in one simulator. Safe to use from many threads."""

    def __init__(self, sim: Sim, policy: Policy, protocol: Protocol) -> None:
        self._sim, self._policy, self._protocol = sim, policy, protocol
        self._wants = policy.describe()
        self._action = sim.describe().action
        self._action_size = len(self._action.names)

    def play(self, rollout: Rollout) -> None:
        """Fills `rollout` as it goes, so that an OrchError leaves the steps taken so far."""
        episode = rollout.episode
        with closing(ask("simulator", self._sim.reset, self._reset(episode))) as world:
            ask("log", rollout.observe, world.started.snapshot)
            rollout.started = world.started
            start = self._start(episode, world.started)
            with closing(ask("policy", self._policy.start, start)) as actor:
                self._act_until_done(actor, world, rollout)
            rollout.finished = ask("simulator", world.finish)

    def _act_until_done(self, actor: PolicyEpisode, world: SimEpisode, rollout: Rollout) -> None:
        seen, privileged = world.started.snapshot.observation, self._wants.privileged
        while (steps_left := rollout.episode.task.max_steps - rollout.num_steps) > 0:
            shown = seen if privileged or not seen.scene else Observation(seen.state, seen.images)
            asked = time.perf_counter()
            chunk = ask("policy", actor.act, shown)
            thinking_s = time.perf_counter() - asked
            actions = ask("policy", self._checked, chunk)[:steps_left]
            copies = [ask("log", logged, action) for action in actions]
            sent = time.perf_counter()
            transitions = ask("simulator", world.step, actions, self._delay_s(thinking_s))
            stepping_s = time.perf_counter() - sent
            timings_ms = 1e3 * thinking_s, 1e3 * stepping_s
            ask("log", rollout.record, copies[0], transitions[0], chunk.debug, *timings_ms)
            for number in range(1, len(transitions)):
                ask("log", rollout.record, copies[number], transitions[number])
            if transitions[-1].done:
                return
            seen = transitions[-1].snapshot.observation

    def _checked(self, chunk: Chunk) -> list[Value]:
        actions = chunk.actions
        check_chunk_length(len(actions))
        if self._action_size:
            return [as_vector(action, self._action_size, "policy's action") for action in actions]
        for action in actions:
            if not _is_finite(action):
                raise FaultError(f"The policy's action is not finite: {action!r:.200}.")
        return list(actions)

    def _delay_s(self, thinking_s: float) -> float:
        latency = self._protocol.latency
        return thinking_s if latency == "measured" else latency or 0.0

    def _reset(self, episode: Episode) -> sim_pb2.Reset:
        return sim_pb2.Reset(
            suite=episode.task.suite,
            task_id=episode.task.task_id,
            init_index=episode.init_index,
            seed=self._protocol.sim_seed,
            cameras=self._wants.cameras,
            max_steps=episode.task.max_steps,
        )

    def _start(self, episode: Episode, started: Started) -> policy_pb2.Start:
        return policy_pb2.Start(
            instruction=episode.instruction,
            suite=episode.task.suite,
            task_id=episode.task.task_id,
            init_index=episode.init_index,
            seed=episode.policy_seed,
            layout=started.layout if self._wants.privileged else None,
            action=self._action,
        )


def ask(party: str, call: Callable[..., Result], *arguments: Any) -> Result:
    """A local object's own exception becomes the same fault that a server's would."""
    try:
        return call(*arguments)
    except OrchError:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise FaultError(f"The {party} raised {describe_error(error)} ({place})") from error


def _is_finite(value: Value) -> bool:
    if isinstance(value, str | int):
        return True
    if isinstance(value, float | np.floating):
        return math.isfinite(value)
    if isinstance(value, np.ndarray):
        return value.dtype.kind != "f" or bool(np.isfinite(value).all())
    if isinstance(value, dict):
        value = list(value.values())
    elif hasattr(value, "tolist"):  # such as a torch tensor
        return _is_finite(value.tolist())
    return not isinstance(value, list | tuple) or all(map(_is_finite, value))
