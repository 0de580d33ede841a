"""The reference for frames: MuJoCo's renderer on the task's whole model, textures and all."""

import numpy as np

from orch_sim.drawing.context import open_gl
from orch_sim.suites import all_suites

# isort: split
import mujoco


class PlainRenderer:
    def __init__(self, reset):
        open_gl()
        self._world = world = all_suites()[reset.suite].loaders[reset.task_id]()
        world.start(reset.init_index, reset.seed)
        self._model = model = mujoco.MjModel.from_xml_string(world.env.model.get_xml())
        model.body_pos, model.body_quat = world.model.body_pos, world.model.body_quat
        model.site_rgba = world.model.site_rgba
        self._data, self._scene = mujoco.MjData(model), mujoco.MjvScene(model, 1000)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_150)

    def draw(self, sim_state, camera):
        model, data = self._model, self._data
        data.qpos, model.site_rgba[list(self._world.lamps), 3] = np.split(sim_state, [model.nq])
        mujoco.mj_fwdPosition(model, data)
        view, options = mujoco.MjvCamera(), mujoco.MjvOption()
        view.type, options.geomgroup[0] = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        view.fixedcamid = model.camera(camera.name.replace("wrist", "robot0_eye_in_hand")).id
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, data, options, None, view, everything, self._scene)
        viewport = mujoco.MjrRect(0, 0, camera.width, camera.height)
        pixels = np.empty((camera.height, camera.width, 3), np.uint8)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return pixels[::-1]

    def close(self):
        self._context.free()
