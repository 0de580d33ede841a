"""One episode of the Panda arm, under OpenVLA's protocol."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from orch_common import wire
from orch_common.errors import BadInputError
from orch_common.interfaces import SimEpisode
from orch_common.records import Finished, Observation, Snapshot, Started, Transition
from orch_common.v1 import sim_pb2
from orch_common.values import Image, Value, Vector, as_vector
from orch_sim.physics.arm import SUBSTEP_S, SUBSTEPS, initial_targets
from orch_sim.physics.control import JOINTS
from orch_sim.physics.saved import SavedState
from orch_sim.stopwatch import Stopwatch
from orch_sim.suites import SETTLE_STEPS
from orch_sim.worlds.world import World

MAX_DELAY_S = 60.0
_STILL_AND_OPEN = np.array([0, 0, 0, 0, 0, 0, -1.0])
_STEPS_TO_OPEN = 10
_MAX_STEPS_TO_REST = 40
_REST_SPEED = 0.01  # metres or radians a second
_HASH_DECIMALS = 9  # sines can differ in their last bit between processors

# Draws a `sim_state` with the episode's cameras.
Draw = Callable[[Vector], Mapping[str, Image]]


@dataclass
class Lease:
    """What an episode has been lent, and the time that its worker has spent on it."""

    world: World
    draw: Draw
    physics: Stopwatch
    rendering: Stopwatch
    release: Callable[[], None]


class PandaEpisode(SimEpisode):
    """Runs on from the start that its world is in. Between calls, others may use the world."""

    def __init__(self, lease: Lease, max_steps: int) -> None:
        self._lease = lease
        self._world = world = lease.world
        self._lamps = np.array(world.lamps, np.int64)
        self._time_limit = max_steps * SUBSTEPS or math.inf  # in substeps
        self._substeps = -SETTLE_STEPS * SUBSTEPS
        self._succeeded = self._over = False
        start_hash = _start_hash(world)
        self._targets = initial_targets(world.env.robots[0].controller)
        with lease.physics:
            for step in range(SETTLE_STEPS):
                self._last = self._advance(_STILL_AND_OPEN, first=step == 0)
        self._saved = SavedState(world.model, world.data)
        self.started = Started(self._with_images(), start_hash, world.scene.layout, world.goals)

    def step(self, actions: Sequence[Value], delay_s: float = 0.0) -> Sequence[Transition]:
        vectors = self._checked(actions)
        transitions = []
        with self._lease.physics:
            self._saved.restore()
            self._wait(delay_s)
            for action in vectors:
                transitions.append(self._transition(action))
                if self._over:
                    break
            self._saved.save()
        if not self._over:
            transitions[-1].snapshot = self._with_images()
        return transitions

    def finish(self) -> Finished:
        self._over = True
        verdict = sim_pb2.VERDICT_SUCCESS if self._succeeded else sim_pb2.VERDICT_FAILURE
        finished, lease = Finished(self._last, verdict), self._lease
        if self._succeeded and self._world.success_outlasts_grip:
            with lease.physics:
                finished.success_after_settling = self._holds_at_rest()
        finished.physics_s, finished.rendering_s = lease.physics.seconds, lease.rendering.seconds
        return finished

    def close(self) -> None:
        self._lease.release()

    def _checked(self, actions: Sequence[Value]) -> list[Vector]:
        if self._over:
            raise BadInputError("The episode is over, and takes no more steps.")
        wire.check_chunk_length(len(actions))
        return [as_vector(action, len(_STILL_AND_OPEN), "action") for action in actions]

    def _wait(self, delay_s: float) -> None:
        """Beyond the episode's time limit there is nothing to simulate."""
        seconds = min(delay_s, (self._time_limit - self._substeps) * SUBSTEP_S)
        if not 0 <= seconds <= MAX_DELAY_S:
            raise BadInputError(f"A delay must be 0 to {MAX_DELAY_S:g} seconds, not {delay_s}.")
        if substeps := round(seconds / SUBSTEP_S):
            self._world.arm.carry_on(self._targets, self._last_action, substeps)
            self._substeps += substeps

    def _transition(self, action: Vector) -> Transition:
        self._last = self._advance(action)
        self._succeeded = all(self._last.goals) and self._substeps <= self._time_limit
        self._over = self._succeeded or self._substeps >= self._time_limit
        return Transition(self._last, float(self._succeeded), self._over)

    def _advance(self, action: Vector, first: bool = False) -> Snapshot:
        """As in stock, sensors are read one substep before the goals are."""
        world, self._last_action = self._world, action
        seen = world.arm.begin_step(self._targets, action, first)
        observation = Observation(world.arm.state(), scene=world.scene.read())
        sim_state = np.concatenate([seen, world.model.site_rgba[self._lamps, 3]])
        world.arm.end_step(self._targets, action)
        self._substeps += SUBSTEPS
        return Snapshot(observation, round(self._substeps * SUBSTEP_S, 6), world.judge(), sim_state)

    def _with_images(self) -> Snapshot:
        last, seen = self._last, self._last.observation
        assert last.sim_state is not None
        with self._lease.rendering:
            observation = Observation(seen.state, self._lease.draw(last.sim_state), seen.scene)
        return Snapshot(observation, last.time, last.goals, last.sim_state)

    def _holds_at_rest(self) -> bool:
        self._saved.restore()
        object_speeds = self._world.data.qvel[JOINTS + 2 :]
        for step in range(1, _MAX_STEPS_TO_REST + 1):
            goals = self._advance(_STILL_AND_OPEN).goals
            if step >= _STEPS_TO_OPEN and np.abs(object_speeds).max() < _REST_SPEED:
                break
        return all(goals)


def _start_hash(world: World) -> str:
    """The model's body poses are where the fixtures are."""
    parts = [world.data.qpos, world.data.qvel, world.model.body_pos, world.model.body_quat]
    # Adding 0.0 turns -0.0 into 0.0.
    numbers = np.concatenate(parts, axis=None).round(_HASH_DECIMALS) + 0.0
    return hashlib.sha256(numbers.tobytes()).hexdigest()[:16]
