"""LIBERO's own environment. Import it first, and in a process that runs nothing of ours."""

import io
import os
import pickle
import runpy
import zipfile
from pathlib import Path

from orch_common.assets import libero_assets
from orch_common.cache import cache_dir

os.environ["MUJOCO_GL"] = "egl"
os.environ["LIBERO_CONFIG_PATH"] = str(cache_dir() / "libero-config")
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_dir() / "numba"))

import libero.libero

libero.libero._assets_path_cache = str(libero_assets())

from libero.libero.envs.env_wrapper import ControlEnv, OffScreenRenderEnv  # noqa: E402

ROOT = Path(libero.libero.__file__).parent
TASKS = runpy.run_path(str(ROOT / "benchmark/libero_suite_task_map.py"))["libero_task_map"]
CAMERAS = {"agentview": "agentview_image", "wrist": "robot0_eye_in_hand_image"}


class StockTask:
    """One environment, seeded once and kept for all of a task's episodes."""

    def __init__(self, suite, task_id, cameras):
        name = TASKS[suite][task_id]
        bddl = str(ROOT / "bddl_files" / suite / f"{name}.bddl")
        if cameras:
            self.env = OffScreenRenderEnv(
                bddl_file_name=bddl, camera_heights=256, camera_widths=256
            )
        else:
            self.env = ControlEnv(bddl, use_camera_obs=False, has_offscreen_renderer=False)
        self.env.seed(0)
        with zipfile.ZipFile(ROOT / "init_files" / suite / f"{name}.pruned_init") as archive:
            (member,) = (each for each in archive.namelist() if each.endswith("data.pkl"))
            self.states = pickle.load(io.BytesIO(archive.read(member)))

    def start(self, index):
        self.env.reset()
        self.env.set_init_state(self.states[index])

    def settle(self):
        for _ in range(10):
            observation, *_ = self.env.step([0, 0, 0, 0, 0, 0, -1])
        return observation
