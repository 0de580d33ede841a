"""A texture as MuJoCo reads and uploads it."""

import numpy as np
from PIL import Image

from orch_common.values import Pixels
from orch_sim.drawing.context import open_gl
from orch_sim.worlds.lean import Asset

_CUBE_FACES = 6


def read_texture(asset: Asset) -> list[Pixels]:
    with Image.open(dict(asset)["file"]) as picture:
        return [np.asarray(picture.convert("RGB"))]


def upload_texture(asset: Asset, pixels: Pixels) -> int:
    """With MuJoCo's wrapping and filters. A cube has the one picture on every face."""
    gl, flat = open_gl(), dict(asset).get("type") == "2d"
    target = gl.GL_TEXTURE_2D if flat else gl.GL_TEXTURE_CUBE_MAP
    texture = int(gl.glGenTextures(1))
    gl.glActiveTexture(gl.GL_TEXTURE0)
    gl.glBindTexture(target, texture)
    for axis in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T, gl.GL_TEXTURE_WRAP_R):
        gl.glTexParameteri(target, axis, gl.GL_REPEAT if flat else gl.GL_CLAMP_TO_EDGE)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MAG_FILTER, gl.GL_LINEAR)
    gl.glTexParameteri(target, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR_MIPMAP_LINEAR)
    height, width, _ = pixels.shape
    first_face = gl.GL_TEXTURE_CUBE_MAP_POSITIVE_X
    for face in [target] if flat else range(first_face, first_face + _CUBE_FACES):
        gl.glTexImage2D(
            face, 0, gl.GL_RGB, width, height, 0, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, pixels
        )
    gl.glGenerateMipmap(target)
    return texture
