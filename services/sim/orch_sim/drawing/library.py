"""Meshes and textures, each loaded once and shared by all tasks that use it."""

from collections.abc import Collection

from orch_sim.drawing.context import open_gl
from orch_sim.drawing.disk import cached
from orch_sim.drawing.meshes import Mesh, compile_mesh
from orch_sim.drawing.textures import read_texture, upload_texture
from orch_sim.worlds.lean import Asset


class Library:
    def __init__(self) -> None:
        self._gl = open_gl()
        self._meshes: dict[Asset, Mesh] = {}
        self._textures: dict[Asset, int] = {}

    def mesh(self, asset: Asset) -> Mesh:
        if asset not in self._meshes:
            self._meshes[asset] = Mesh(*cached(asset, compile_mesh))
        return self._meshes[asset]

    def texture(self, asset: Asset) -> int:
        if asset not in self._textures:
            self._textures[asset] = upload_texture(asset, *cached(asset, read_texture))
        return self._textures[asset]

    def keep_only(self, assets: Collection[Asset]) -> None:
        for asset in self._meshes.keys() - assets:
            del self._meshes[asset]
        for asset in self._textures.keys() - assets:
            self._gl.glDeleteTextures([self._textures.pop(asset)])
