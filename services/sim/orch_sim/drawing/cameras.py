"""An episode's cameras."""

from collections.abc import Sequence

import mujoco

from orch_common import limits, panda
from orch_common.errors import BadInputError
from orch_common.v1 import common_pb2
from orch_common.values import Image, Vector
from orch_sim.drawing.checked import Checker
from orch_sim.drawing.sparse import SparseCamera
from orch_sim.drawing.stage import Stage

# Multisampled, a picture of this size takes 200 MB to draw.
MAX_SIDE = 2048
# So that the frames of one instant fit in a message.
_MAX_PIXELS = limits.MAX_MESSAGE_BYTES // 4


class Cameras:
    """`model` has the episode's fixtures where they belong."""

    def __init__(
        self,
        stage: Stage,
        checker: Checker,
        wanted: Sequence[common_pb2.Camera],
        model: mujoco.MjModel,
    ) -> None:
        self._stage, self._checker = stage, checker
        self._fixtures = (model.body_pos.copy(), model.body_quat.copy())
        self._views = {each.name: (stage.camera_id(each.name), _viewport(each)) for each in wanted}
        if sum(view.width * view.height for _, view in self._views.values()) > _MAX_PIXELS:
            raise BadInputError(f"The cameras have more than {_MAX_PIXELS} pixels in all.")
        self._sparse = {name: SparseCamera(stage, view) for name, (_, view) in self._views.items()}

    def draw(self, sim_state: Vector) -> dict[str, Image]:
        self._stage.pose(*self._fixtures, sim_state)
        images = {}
        for name, (camera, viewport) in self._views.items():
            self._stage.look(camera, viewport)
            pixels = self._checker.draw(self._sparse[name], self._stage, viewport)
            images[name] = Image.of(pixels[::-1])
        return images


def _viewport(camera: common_pb2.Camera) -> mujoco.MjrRect:
    width, height = camera.width or panda.AGENTVIEW.width, camera.height or panda.AGENTVIEW.height
    if max(width, height) > MAX_SIDE:
        raise BadInputError(
            f"The camera {camera.name!r} is {height} x {width}; a side is at most {MAX_SIDE}."
        )
    return mujoco.MjrRect(0, 0, width, height)
