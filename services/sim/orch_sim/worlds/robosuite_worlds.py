"""robosuite's own tasks, which need no assets. Every index gives a start."""

from collections.abc import Callable
from functools import partial

import mujoco
import numpy as np

from orch_common.v1 import common_pb2, sim_pb2
from orch_sim import libraries
from orch_sim.worlds import lean
from orch_sim.worlds.layout import SceneReader, Thing
from orch_sim.worlds.world import World

_RED_CUBE, _GREEN_CUBE = Thing("red_cube", "red_cube"), Thing("green_cube", "green_cube")
_BIN_HALF_HEIGHT = 0.05


class _RobosuiteWorld(World):
    def __init__(self, name: str) -> None:
        super().__init__(*lean.build(getattr(libraries.robosuite(), name)))

    def judge(self) -> list[bool]:
        return [bool(self.env._check_success())]

    def _arrange(self, index: int, seed: int) -> None:
        # Until they are placed the objects lie in one heap, whose contacts are slow to solve.
        with (
            self.without(mujoco.mjtDisableBit.mjDSBL_CONTACT),
            libraries.drawing_from(np.random.RandomState([seed, index])),
        ):
            self._place()

    def _place(self) -> None:
        while True:
            try:
                self.env._reset_internal()
            except libraries.robosuite().utils.RandomizationError:
                continue  # The first objects left no room for the last.
            return


class Lift(_RobosuiteWorld):
    success_outlasts_grip = False

    def __init__(self) -> None:
        super().__init__("Lift")
        self.goals = [sim_pb2.Goal(predicate="up", arguments=[_RED_CUBE.name])]
        self.scene = SceneReader(self.model, self.data, {"cube_main": _RED_CUBE})


class Stack(_RobosuiteWorld):
    def __init__(self) -> None:
        super().__init__("Stack")
        self.goals = [sim_pb2.Goal(predicate="on", arguments=[_RED_CUBE.name, _GREEN_CUBE.name])]
        things = {"cubeA_main": _RED_CUBE, "cubeB_main": _GREEN_CUBE}
        self.scene = SceneReader(self.model, self.data, things)


class PickPlace(_RobosuiteWorld):
    """All four objects are there, so the policy must find the one that is named."""

    def __init__(self, wanted: str) -> None:
        super().__init__("PickPlace")
        env, names = self.env, list(self.env.object_to_id)
        self._wanted = names.index(wanted)
        self.goals = [sim_pb2.Goal(predicate="in", arguments=[wanted, f"{wanted}_bin"])]
        things: dict[str, Thing | None] = {each.root_body: None for each in env.visual_objects}
        for name, each in zip(names, env.objects, strict=True):
            things[each.root_body] = Thing(name, name)
        bins = [self._bin(name, index) for index, name in enumerate(names)]
        self.scene = SceneReader(self.model, self.data, things, regions=bins)

    def judge(self) -> list[bool]:
        self.env._check_success()
        return [bool(self.env.objects_in_bins[self._wanted])]

    def _bin(self, name: str, index: int) -> common_pb2.Region:
        width, depth, _ = self.env.bin_size
        x, y, _ = self.env.target_bin_placements[index] - self.env.bin2_pos
        return common_pb2.Region(
            name=f"{name}_bin",
            body="bin2",
            position=[x, y, _BIN_HALF_HEIGHT],
            quaternion=[1, 0, 0, 0],
            half_size=[width / 4, depth / 4, _BIN_HALF_HEIGHT],
        )


TASKS: dict[str, Callable[[], World]] = {
    "lift": Lift,
    "stack": Stack,
    **{f"place_{name}": partial(PickPlace, name) for name in ("milk", "bread", "cereal", "can")},
}
