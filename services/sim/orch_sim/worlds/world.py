"""What an episode needs of a task."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from orch_common.v1 import sim_pb2
from orch_sim.physics.arm import Arm
from orch_sim.physics.saved import SavedState
from orch_sim.worlds.layout import SceneReader
from orch_sim.worlds.lean import LeftOut


class World(ABC):
    """One model, on which any number of episodes take turns."""

    goals: Sequence[sim_pb2.Goal]
    scene: SceneReader
    # The sites whose colour can change during an episode.
    lamps: Sequence[int] = ()
    # False if success means holding on to something.
    success_outlasts_grip = True

    def __init__(self, env: Any, left_out: LeftOut) -> None:
        self.env, self.left_out = env, left_out
        self.model, self.data = env.sim.model._model, env.sim.data._data
        self.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
        self.model.vis.global_.bvactive = 0
        self.arm = Arm(self.model, self.data)
        self._masks: dict[Any, NDArray[np.bool_]] = {}
        env.check_contact = self._touching
        env.visualize(dict.fromkeys(env._visualizations, False))
        self._built = SavedState(self.model, self.data)

    def start(self, index: int, seed: int) -> None:
        """Put the model and data in an episode's start state, whatever ran before."""
        self.clear()
        self._arrange(index, seed)

    def clear(self) -> None:
        """Back to the state in which it was built."""
        self._built.restore()
        mujoco.mj_resetData(self.model, self.data)

    @contextlib.contextmanager
    def without(self, feature: mujoco.mjtDisableBit) -> Iterator[None]:
        self.model.opt.disableflags |= int(feature)
        try:
            yield
        finally:
            self.model.opt.disableflags &= ~int(feature)

    @abstractmethod
    def _arrange(self, index: int, seed: int) -> None: ...

    @abstractmethod
    def judge(self) -> list[bool]:
        """Whether each goal holds. Call it after every step, since it also switches the lamps."""

    def _touching(self, first: Any, second: Any) -> bool:
        """robosuite's `check_contact`, without its loop over the names of geoms."""
        pairs = self.data.contact.geom
        return bool((self._mask(first)[pairs] & self._mask(second)[pairs[:, ::-1]]).any())

    def _mask(self, geoms: Any) -> NDArray[np.bool_]:
        """Of the geoms in a name, a list of names, or an object."""
        key = (geoms,) if isinstance(geoms, str) else tuple(geoms) if type(geoms) is list else geoms
        if key not in self._masks:
            names = set(key if isinstance(key, tuple) else key.contact_geoms)
            every = range(self.model.ngeom)
            self._masks[key] = np.array([self.model.geom(each).name in names for each in every])
        return self._masks[key]
