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
from orch_sim.episode import Draw, Lease, PandaEpisode
from orch_sim.loaded import LoadedTasks
from orch_sim.physics import native
from orch_sim.stopwatch import Stopwatch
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
        with ExitStack() as on_error:
            lease = self._lease(reset)
            on_error.callback(lease.release)
            episode = PandaEpisode(lease, reset.max_steps)
            on_error.pop_all()
        return episode

    def render(
        self, reset: sim_pb2.Reset, states: Sequence[Vector]
    ) -> Iterator[Mapping[str, Image]]:
        lease = self._lease(reset)
        try:
            size = lease.world.model.nq + len(lease.world.lamps)
            for state in states:
                yield lease.draw(as_vector(state, size, "stored state of this task"))
        finally:
            lease.release()

    def close(self) -> None:
        self._loaded.close()

    def _lease(self, reset: sim_pb2.Reset) -> Lease:
        """Load the task if need be, and put its world at the episode's start."""
        physics, rendering = Stopwatch(), Stopwatch()
        with ExitStack() as held:
            with physics:
                loaded = held.enter_context(self._loaded.use(self._task(reset)))
            with rendering:
                stage = self._loaded.stage(loaded) if reset.cameras else None
            with physics:
                loaded.world.start(reset.init_index, reset.seed)
            draw: Draw = _no_images
            if stage is not None:
                draw = Cameras(stage, self.checker, reset.cameras, loaded.world.model).draw
            return Lease(loaded.world, draw, physics, rendering, held.pop_all().close)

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


def _no_images(sim_state: Vector) -> Mapping[str, Image]:
    return {}


def _disable_asset_cache() -> None:
    """MuJoCo would keep up to 500 MB of meshes that `drawing.library` already holds."""
    library = ctypes.CDLL(str(native.LIBRARY))
    if not hasattr(library, "mj_globalCache"):  # a later MuJoCo, which `orch doctor` must probe
        return
    library.mj_globalCache.restype = ctypes.c_void_p
    library.mj_setCacheSize(ctypes.c_void_p(library.mj_globalCache()), ctypes.c_size_t(0))
