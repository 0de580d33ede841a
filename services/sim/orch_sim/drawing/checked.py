"""Decides whether frames are drawn the fast way, and keeps checking that against MuJoCo's way."""

import logging

import mujoco
import numpy as np

from orch_common.values import Pixels
from orch_sim.drawing import culling
from orch_sim.drawing.context import open_gl, renderer_name
from orch_sim.drawing.sparse import SparseCamera
from orch_sim.drawing.stage import Stage
from orch_sim.memory import return_free_memory

# A camera's second frame is the first that reuses parts of another. Two cameras take turns.
_FIRST_CHECKS = (3, 4)
_CHECK_EVERY = 999  # frames; odd, so that each of two cameras has its turn


class Checker:
    """One difference, and the process draws MuJoCo's way from then on."""

    def __init__(self) -> None:
        self.trusted: bool | None = None  # unknown until there is a buffer to ask about
        self._frames = 0

    def draw(self, camera: SparseCamera, stage: Stage, viewport: mujoco.MjrRect) -> Pixels:
        if self.trusted is None:
            self.trusted = _samples_as_assumed()
        if not self.trusted:
            return stage.draw(viewport)
        pixels = camera.draw()
        self._frames += 1
        if self._frames not in _FIRST_CHECKS and self._frames % _CHECK_EVERY:
            return pixels
        expected = stage.draw(viewport)
        if np.array_equal(pixels, expected):
            if self._frames + 1 not in _FIRST_CHECKS:
                stage.unload_meshes()
                return_free_memory()
        else:
            self.trusted = False
            logging.getLogger("orch").warning(
                "notice: A frame differed from MuJoCo's own, so this worker now draws MuJoCo's "
                "slower way. Please report it, with the renderer: %s",
                renderer_name(),
            )
        return expected


def _samples_as_assumed() -> bool:
    """Culling was made for this MuJoCo on llvmpipe. A GPU has other rules, and no need of it."""
    gl = open_gl()
    if not renderer_name().startswith("llvmpipe") or mujoco.mj_versionString() != "3.2.3":
        return False
    count = gl.glGetIntegerv(gl.GL_SAMPLES)
    points = [tuple(gl.glGetMultisamplefv(gl.GL_SAMPLE_POSITION, each)) for each in range(count)]
    bits = gl.glGetIntegerv(gl.GL_SUBPIXEL_BITS)
    return bool(tuple(points) == culling.SAMPLES and bits == culling.SUBPIXEL_BITS)
