"""A LIBERO task, whose episode k has the scene that stock LIBERO has after k + 1 resets."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np

from orch_common.errors import BadInputError, describe_error
from orch_common.v1 import sim_pb2
from orch_common.values import Vector
from orch_sim import libraries
from orch_sim.worlds import lean
from orch_sim.worlds.layout import SceneReader, Thing
from orch_sim.worlds.stored_states import read_states
from orch_sim.worlds.world import World

_PLACEMENT_ATTEMPTS = 20


class Placements(NamedTuple):
    """What one reset has drawn."""

    qpos: Vector  # with drawers and knobs set
    poses: dict[str, tuple[Any, Any, Any]]  # position, quaternion and object, by name


class LiberoWorld(World):
    def __init__(self, bddl: Path, stored_states: Path | None) -> None:
        super().__init__(*_build(bddl))
        env, self._bddl = self.env, bddl
        self._answer_when_built = self.data.qacc_warmstart.copy()
        self._stored = None if stored_states is None else read_states(stored_states)
        if self._stored is not None and self._stored.shape[1] != 1 + self.model.nq + self.model.nv:
            raise BadInputError(f"The states in {stored_states} are not of the scene in {bddl}.")
        self._goals = _checked_goals(env, bddl)
        self.goals = [sim_pb2.Goal(predicate=name, arguments=rest) for name, *rest in self._goals]
        objects = (env.objects_dict | env.fixtures_dict).values()
        listed = [*env.parsed_problem["objects"].items(), *env.parsed_problem["fixtures"].items()]
        categories = {name: category for category, names in listed for name in names}
        things = {each.root_body: Thing(each.name, categories[each.name]) for each in objects}
        self.scene = SceneReader(self.model, self.data, things, env.object_sites_dict)
        self.lamps = [
            self.model.site(site).id
            for each in objects
            for site, _ in each.object_properties["vis_site_names"].values()
        ]
        self._seed: int | None = None
        self._scenes: list[Placements] = []
        self._resets: Iterator[Placements] = iter(())

    def judge(self) -> list[bool]:
        if self.lamps:
            self.env._post_process()
        return [bool(self.env._eval_predicate(goal)) for goal in self._goals]

    def _arrange(self, index: int, seed: int) -> None:
        if self._stored is None:
            self._place(next(self._stock_resets(np.random.RandomState([seed, index]))))
        else:
            self._place(self._scene(index, seed))
            self.data.qpos[:] = self._stored[index, 1 : 1 + self.model.nq]
            self.data.qvel[:] = self._stored[index, 1 + self.model.nq :]
            mujoco.mj_forward(self.model, self.data)

    def _scene(self, index: int, seed: int) -> Placements:
        """Stored states leave out the fixtures, which stock places at random on every reset."""
        if seed != self._seed:
            self._seed, self._scenes = seed, []
            self._resets = self._stock_resets(np.random.RandomState(seed))
        while len(self._scenes) <= index:
            self._scenes.append(next(self._resets))
        return self._scenes[index]

    def _stock_resets(self, generator: np.random.RandomState) -> Iterator[Placements]:
        """The placements of reset after reset. Each rebuilds the model, even one that fails."""
        failures = 0
        # The first build was the constructor's.
        for builds in itertools.count(2):
            try:
                with libraries.drawing_from(generator):
                    placements = self._stock_reset(builds)
            except libraries.robosuite().utils.RandomizationError:
                failures += 1
                if failures == _PLACEMENT_ATTEMPTS:
                    self._seed = None
                    message = f"The objects of {self._bddl} do not fit in their regions."
                    raise BadInputError(message) from None
            else:
                failures = 0
                yield placements

    def _stock_reset(self, builds: int) -> Placements:
        """Draws the very random numbers that one stock reset does."""
        env, robot = self.env, self.env.robots[0]
        mujoco.mj_resetData(self.model, self.data)
        # The arm's noise is drawn although its magnitude is 0.
        np.random.randn(len(robot.init_qpos))
        posture = [*robot.init_qpos, *robot.gripper.init_qpos]
        self.data.qpos[: len(posture)] = posture
        # LIBERO never empties this list, so every build leaves another copy of each sampler in it.
        for sampler in env.object_property_initializers * builds:
            env.object_states_dict[sampler.name].set_joint(sampler.sample())
        mujoco.mj_kinematics(self.model, self.data)
        placed = env.placement_initializer.sample()
        placed = env.conditional_placement_initializer.sample(env.sim, placed)
        placed = env.conditional_placement_on_objects_initializer.sample(placed)
        return Placements(self.data.qpos.copy(), placed)

    def _place(self, placements: Placements) -> None:
        self.data.qpos[:] = placements.qpos
        for position, quaternion, thing in placements.poses.values():
            if thing.name in self.env.fixtures_dict:
                body = self.model.body(thing.root_body)
                body.pos[:], body.quat[:] = position, quaternion
            else:
                self.data.joint(thing.joints[-1]).qpos[:] = [*position, *quaternion]
        # Stock solves this state too. Each answer is the solver's first guess at the next.
        self.data.qacc_warmstart[:] = self._answer_when_built
        mujoco.mj_forward(self.model, self.data)


def _build(bddl: Path) -> tuple[Any, lean.LeftOut]:
    """With the settings of LIBERO's own wrapper."""
    envs = libraries.libero_envs()
    try:
        # LIBERO reads in the locale's encoding, and trips over a byte order mark.
        with tempfile.NamedTemporaryFile("w", encoding="ascii", errors="replace") as plain:
            plain.write(bddl.read_text(encoding="utf-8-sig"))
            plain.flush()
            kind = envs.TASK_MAPPING[envs.bddl_utils.get_problem_info(plain.name)["problem_name"]]
            return lean.build(kind, plain.name, initialization_noise=None)
    except Exception as error:  # LIBERO reports a bad file by whatever it happens to trip over.
        raise BadInputError(f"LIBERO cannot build {bddl}: {describe_error(error)}") from error


def _checked_goals(env: Any, bddl: Path) -> list[list[str]]:
    goals: list[list[str]] = env.parsed_problem["goal_state"]
    if not goals:
        raise BadInputError(f"{bddl} has no goal.")
    for goal in goals:
        try:
            if env._eval_predicate(goal) is None:
                raise ValueError("a predicate takes one or two names")
        except Exception as error:  # as in _build
            problem = f"LIBERO cannot judge {goal}: {describe_error(error)}"
            raise BadInputError(f"In {bddl}, {problem}") from error
    return goals
