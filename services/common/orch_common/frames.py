"""Camera frames as a model needs them."""

from orch_common.errors import BadInputError
from orch_common.records import Observation
from orch_common.v1 import common_pb2
from orch_common.values import Pixels


def upright(observation: Observation, camera: common_pb2.Camera) -> Pixels:
    """The camera's frame, which must have the size that the policy asked for."""
    image = observation.images.get(camera.name)
    if image is None:
        raise BadInputError(f"The observation lacks the image {camera.name!r}.")
    if (image.height, image.width) != (camera.height, camera.width):
        raise BadInputError(
            f"The image {camera.name!r} is {image.height} x {image.width}, "
            f"not {camera.height} x {camera.width}."
        )
    return image.pixels()


def mirrored(observation: Observation, camera: common_pb2.Camera) -> Pixels:
    """LIBERO's data sets turn the renderer's upside-down frames by 180 degrees, a mirror image."""
    return upright(observation, camera)[:, ::-1]
