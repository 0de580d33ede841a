"""LIBERO's and robosuite's tasks as one Sim."""

import ctypes
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import mujoco

from orch_common import panda
from orch_common.errors import BadInputError, unknown_name
from orch_common.identity import digest, service_identity
from orch_common.interfaces import Sim, SimEpisode
from orch_common.v1 import common_pb2, sim_pb2
from orch_common.values import Image, Vector, as_vector
from orch_sim.drawing.cameras import Cameras
from orch_sim.drawing.checked import Checker
from orch_sim.drawing.context import renderer_name
from orch_sim.episode import Draw, PandaEpisode
from orch_sim.loaded import LoadedTask, LoadedTasks
from orch_sim.physics import native
from orch_sim.suites import Loader, all_suites

_SEEDS = 2**32  # what NumPy's legacy generator takes


class PandaSim(Sim):
    """Runs in this process, and only in the thread that made it. Episodes may be interleaved."""

    def __init__(self, bddl: Sequence[Path] = ()) -> None:
        self._suites = all_suites(bddl)
        self._loaded = LoadedTasks()
        self.checker = Checker()
        # By default MuJoCo writes a log file into the current folder.
        mujoco.set_mju_user_warning(logging.getLogger("orch").warning)
        _disable_asset_cache()

    def describe(self) -> sim_pb2.SimDescription:
        return sim_pb2.SimDescription(
            identity=self._identity(),
            suites=[suite.description for suite in self._suites.values()],
            action=panda.ACTION,
            state=panda.STATE,
            cameras=[panda.AGENTVIEW, panda.WRIST],
            control_hz=panda.CONTROL_HZ,
            deterministic=True,
            workers=1,
            max_episodes=1,
            real_time=True,
            any_camera_size=True,
        )

    def reset(self, reset: sim_pb2.Reset) -> SimEpisode:
        with ExitStack() as held:
            loaded = held.enter_context(self._loaded.use(self._task(reset)))
            episode = PandaEpisode(loaded.world, reset, self._start(loaded, reset))
            episode.held = held.pop_all()
        return episode

    def render(
        self, reset: sim_pb2.Reset, states: Sequence[Vector]
    ) -> Iterator[Mapping[str, Image]]:
        with self._loaded.use(self._task(reset)) as loaded:
            size = loaded.world.model.nq + len(loaded.world.lamps)
            checked = [as_vector(state, size, "stored state of this task") for state in states]
            yield from map(self._start(loaded, reset), checked)

    def close(self) -> None:
        self._loaded.close()

    def _start(self, loaded: LoadedTask, reset: sim_pb2.Reset) -> Draw:
        """Put the world at the episode's start, and return what draws it."""
        stage = self._loaded.stage(loaded) if reset.cameras else None
        loaded.world.start(reset.init_index, reset.seed)
        if stage is None:
            return lambda sim_state: {}
        return Cameras(stage, self.checker, reset.cameras, loaded.world.model).draw

    def _task(self, reset: sim_pb2.Reset) -> Loader:
        if reset.suite not in self._suites:
            raise unknown_name("suite", reset.suite, self._suites)
        tasks = self._suites[reset.suite].description.tasks
        if reset.task_id >= len(tasks):
            raise BadInputError(
                f"{reset.suite} has tasks 0 to {len(tasks) - 1}, not {reset.task_id}."
            )
        task = tasks[reset.task_id]
        if 0 < task.initial_states <= reset.init_index:
            raise BadInputError(
                f"Task {reset.task_id} of {reset.suite} has initial states 0 to "
                f"{task.initial_states - 1}, not {reset.init_index}."
            )
        if reset.seed >= _SEEDS:
            raise BadInputError(f"The simulator's seed must be below 2^32, not {reset.seed}.")
        return self._suites[reset.suite].loaders[reset.task_id]

    def _identity(self) -> common_pb2.Identity:
        details = {
            "mujoco": mujoco.mj_versionString(),
            "mujoco_build": digest(native.LIBRARY),
            "robosuite": version("robosuite"),
            "libero": version("hf-libero"),
            "renderer": renderer_name(),
        }
        details |= {f"bddl.{name}": own.digest for name, own in self._suites.items() if own.digest}
        return service_identity("sim", __file__, details=details)


def _disable_asset_cache() -> None:
    """MuJoCo would keep up to 500 MB of meshes that `drawing.library` already holds."""
    library = ctypes.CDLL(str(native.LIBRARY))
    library.mj_globalCache.restype = ctypes.c_void_p
    library.mj_setCacheSize(ctypes.c_void_p(library.mj_globalCache()), ctypes.c_size_t(0))
