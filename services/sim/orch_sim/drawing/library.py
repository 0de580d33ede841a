"""Meshes and textures in OpenGL's memory, each loaded once and shared by all tasks that use it."""

from collections.abc import Collection

import cv2
import numpy as np

from orch_common.errors import SetupError
from orch_sim.drawing.context import open_gl, vertex_array
from orch_sim.drawing.meshes import Mesh, compile_mesh
from orch_sim.worlds.lean import Asset

_CUBE_FACES = 6


class Library:
    def __init__(self) -> None:
        self._gl = open_gl()
        self._meshes: dict[Asset, Mesh] = {}
        self._display_lists: dict[Asset, int] = {}
        self._textures: dict[Asset, int] = {}

    def mesh(self, asset: Asset) -> Mesh:
        if asset not in self._meshes:
            self._meshes[asset] = compile_mesh(asset)
        return self._meshes[asset]

    def display_list(self, asset: Asset) -> int:
        if asset not in self._display_lists:
            self._display_lists[asset] = self._upload_mesh(self.mesh(asset))
        return self._display_lists[asset]

    def texture(self, asset: Asset) -> int:
        if asset not in self._textures:
            attributes = dict(asset)
            self._textures[asset] = self._upload_texture(
                attributes["file"], attributes.get("type") == "2d"
            )
        return self._textures[asset]

    def keep_only(self, assets: Collection[Asset]) -> None:
        for asset in self._meshes.keys() - assets:
            del self._meshes[asset]
        for asset in self._display_lists.keys() - assets:
            self._gl.glDeleteLists(self._display_lists.pop(asset), 1)
        for asset in self._textures.keys() - assets:
            self._gl.glDeleteTextures([self._textures.pop(asset)])

    def _upload_mesh(self, mesh: Mesh) -> int:
        gl = self._gl
        display_list = int(gl.glGenLists(1))
        with vertex_array(mesh.corners):
            gl.glNewList(display_list, gl.GL_COMPILE)
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3 * len(mesh.corners))
            gl.glEndList()
        return display_list

    def _upload_texture(self, file: str, flat: bool) -> int:
        """With MuJoCo's wrapping and filters. A cube has the one picture on every face."""
        gl, pixels = self._gl, _read_png(file)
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


def _read_png(file: str) -> np.ndarray:
    pixels = cv2.imread(file, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise SetupError(f"Cannot read the texture {file}. Run `orch assets` to mend it.")
    return np.asarray(pixels)
