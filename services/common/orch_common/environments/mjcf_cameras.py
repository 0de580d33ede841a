"""Draws the cameras of a plain MuJoCo model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from orch_common import limits
from orch_common.environments.mujoco import Data, Model, library
from orch_common.errors import BadInputError, SetupError, describe_error, unknown_name
from orch_common.v1 import common_pb2
from orch_common.values import Image

# Makes a host's own OpenGL context current.
OpenGl = Callable[[], object]

SIDE = 256  # pixels
_FREE = -1
_MAX_GEOMS = 10_000


def camera_ids(model: Model) -> dict[str, int]:
    named = {model.camera(n).name or f"camera_{n}": n for n in range(model.ncam)}
    return named | {"free": named.get("free", _FREE)}


class Cameras:
    """With none wanted, it needs no OpenGL."""

    def __init__(
        self, model: Model, wanted: Sequence[common_pb2.Camera], open_gl: OpenGl | None
    ) -> None:
        self._mujoco, self._model, self._ids = library(), model, camera_ids(model)
        self._sizes = {each.name: (each.height or SIDE, each.width or SIDE) for each in wanted}
        for name, size in self._sizes.items():
            if name not in self._ids:
                raise unknown_name("camera", name, self._ids)
            if max(size) > limits.MAX_IMAGE_SIDE:
                raise BadInputError(f"A picture's side is at most {limits.MAX_IMAGE_SIDE} pixels.")
        self._contexts: list[Any] = []
        if wanted:
            self._open(open_gl)

    def draw(self, data: Data) -> dict[str, Image]:
        return {
            name: self._draw(data, self._ids[name], *size) for name, size in self._sizes.items()
        }

    def close(self) -> None:
        while self._contexts:
            self._contexts.pop().free()

    def _open(self, open_gl: OpenGl | None) -> None:
        mujoco, buffer = self._mujoco, self._model.vis.global_
        buffer.offheight, buffer.offwidth = np.max(list(self._sizes.values()), axis=0)
        if open_gl is not None:
            open_gl()
        try:
            if open_gl is None:
                self._contexts.append(mujoco.GLContext(1, 1))
                self._contexts[0].make_current()
            self._contexts.append(
                mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_100)
            )
        except Exception as error:  # each OpenGL backend has errors of its own
            raise SetupError(
                f"MuJoCo cannot draw ({describe_error(error)}). With no display, set MUJOCO_GL=egl."
            ) from error
        self._scene = mujoco.MjvScene(self._model, _MAX_GEOMS)

    def _draw(self, data: Data, camera_id: int, height: int, width: int) -> Image:
        mujoco, context = self._mujoco, self._contexts[-1]
        camera, area = mujoco.MjvCamera(), mujoco.MjrRect(0, 0, width, height)
        mujoco.mjv_defaultFreeCamera(self._model, camera)
        if camera_id != _FREE:
            camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, camera_id
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, data, mujoco.MjvOption(), None, camera, everything, self._scene
        )
        pixels = np.empty((height, width, 3), np.uint8)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        mujoco.mjr_render(area, self._scene, context)
        mujoco.mjr_readPixels(pixels, None, area, context)
        return Image.of(pixels[::-1])
