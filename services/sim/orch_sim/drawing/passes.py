"""MuJoCo's passes over a scene, given only the triangles that can show in the wanted tiles."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import mujoco
import numpy as np

from orch_sim.drawing import culling, geoms
from orch_sim.drawing.context import open_gl, vertex_array
from orch_sim.drawing.culling import Screen, Tiles
from orch_sim.drawing.geoms import Geom, Geoms
from orch_sim.drawing.meshes import Floats
from orch_sim.drawing.stage import Stage

_SKY_DISTANCE = np.float32(0.7)  # of the way to the far plane
_MIRROR_CELLS = 8  # along each side, in the grid of spheres that bounds it


@dataclass(frozen=True)
class View:
    """The world as a camera has it, directly or in the mirror."""

    screen: Screen
    matrix: np.ndarray  # from the world to x, y and w
    mirrored: bool = False

    def matrices(self, shown: Geoms) -> Floats:
        return np.asarray(self.matrix @ geoms.placements(shown), np.float32)


def bounds(tiles: Tiles) -> list[int]:
    """Left, bottom, right and top of the marked tiles, in pixels."""
    rows, columns = np.flatnonzero(tiles.any(axis=1)), np.flatnonzero(tiles.any(axis=0))
    return [
        int(each) * culling.TILE for each in (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)
    ]


class Frame:
    """One picture of the stage's scene. Making it clears the buffer and sets the camera."""

    def __init__(self, stage: Stage, viewport: mujoco.MjrRect) -> None:
        self._gl, self._stage = open_gl(), stage
        self.geoms = geoms.read_geoms(stage.scene)
        self._camera = mujoco.mjv_averageCamera(*stage.scene.camera)
        self.eye = self._camera.pos.copy()
        self.tile_shape = (-(-viewport.height // culling.TILE), -(-viewport.width // culling.TILE))
        stage.clear(viewport)
        self.view = self._direct_view(viewport)
        self._mirror = geoms.mirror_index(self.geoms)
        self.reflected: View | None = None
        if self._mirror is not None:
            self._surface = geoms.mirror_surface(self.geoms[self._mirror])
            if not geoms.faces_away(self._surface, self.eye):
                matrix = self.view.matrix @ geoms.reflection(self._surface)
                self.reflected = View(self.view.screen, matrix, mirrored=True)

    @functools.cached_property
    def mirror_tiles(self) -> Tiles:
        half = self._surface["size"][:2]
        steps = (np.arange(_MIRROR_CELLS) + 0.5) * 2 / _MIRROR_CELLS - 1
        spheres = np.zeros((_MIRROR_CELLS, _MIRROR_CELLS, 4), np.float32)
        spheres[..., 0], spheres[..., 1] = steps * half[0], steps[:, None] * half[1]
        spheres[..., 3] = np.hypot(*half) / _MIRROR_CELLS
        tiles = np.zeros(self.tile_shape, bool)
        (matrix,) = self.view.matrices(np.array([self._surface]))
        culling.cover(self.view.screen, matrix, spheres.reshape(-1, 4), tiles)
        return tiles

    def draw(self, tiles: Tiles, sky: bool) -> None:
        """Outside `tiles`, parts are left missing. Alpha tells what opaque things have covered."""
        gl, brush = self._gl, self._stage.brush
        self._lights(gl.glEnable)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        with vertex_array(self._stage.vertices):
            if self.reflected is not None and (in_mirror := tiles & self.mirror_tiles).any():
                self._draw_reflection(self.reflected, in_mirror)
            self._confine(tiles)
            self._place_lights()
            if self._mirror is not None:
                # The mirror's own colour is added to what it reflects.
                with self._blending(gl.GL_ONE, gl.GL_ONE):
                    brush.paint(self.geoms[self._mirror])
            opaque, transparent = self._visible(self.view, tiles)
            self._paint(self.view, tiles, opaque)
            if sky:
                brush.paint_sky(self.eye, float(_SKY_DISTANCE * self._camera.frustum_far))
            self._paint_transparent(self.view, tiles, transparent)
        gl.glDisable(gl.GL_SCISSOR_TEST)
        brush.clean()
        self._lights(gl.glDisable)

    def _draw_reflection(self, view: View, tiles: Tiles) -> None:
        gl, surface = self._gl, self._surface
        opaque, transparent = self._visible(view, tiles)
        if not len(opaque) + len(transparent):
            return
        self._confine(tiles)
        self._stencil(surface)
        normal = surface["mat"][:, 2]
        gl.glEnable(gl.GL_CLIP_PLANE0)
        gl.glClipPlane(gl.GL_CLIP_PLANE0, [*(-normal), (surface["pos"] * normal).sum()])
        gl.glFrontFace(gl.GL_CW)
        gl.glPushMatrix()
        gl.glMultMatrixf(geoms.reflection(surface).T.copy())
        self._place_lights()
        self._paint(view, tiles, opaque)
        self._paint_transparent(view, tiles, transparent)
        gl.glPopMatrix()
        gl.glFrontFace(gl.GL_CCW)
        gl.glDisable(gl.GL_CLIP_PLANE0)
        gl.glDisable(gl.GL_STENCIL_TEST)

    def _stencil(self, surface: Geom) -> None:
        """Confine what is drawn next to the samples that the surface covers."""
        gl = self._gl
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glColorMask(0, 0, 0, 0)
        gl.glEnable(gl.GL_STENCIL_TEST)
        gl.glClear(gl.GL_STENCIL_BUFFER_BIT)
        gl.glStencilFunc(gl.GL_ALWAYS, 1, 0xFF)
        gl.glStencilOp(gl.GL_REPLACE, gl.GL_REPLACE, gl.GL_REPLACE)
        self._stage.brush.paint(surface)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glColorMask(1, 1, 1, 1)
        gl.glStencilFunc(gl.GL_EQUAL, 1, 0xFF)
        gl.glStencilOp(gl.GL_KEEP, gl.GL_KEEP, gl.GL_KEEP)

    def _visible(self, view: View, tiles: Tiles) -> tuple[Geoms, Geoms]:
        """Apart from the mirror: the opaque geoms, and the transparent ones from near to far."""
        spheres = geoms.bounding_spheres(self.geoms)
        wanted = culling.touching(view.screen, view.matrices(self.geoms), spheres, tiles)
        if self._mirror is not None:
            wanted[self._mirror] = False
        if view.mirrored:
            heights = (self.geoms["pos"] - self._surface["pos"]) @ self._surface["mat"][:, 2]
            wanted &= heights > -spheres[:, 3]
        clear = geoms.is_transparent(self.geoms)
        return self.geoms[wanted & ~clear], geoms.near_to_far(self.geoms[wanted & clear], self.eye)

    def _paint(self, view: View, tiles: Tiles, shown: Geoms) -> None:
        brightness = float(self._surface["reflectance"]) if view.mirrored else 1.0
        for geom, matrix in zip(shown, view.matrices(shown), strict=True):
            if int(geom["type"]) != geoms.MESH:
                self._stage.brush.paint(geom, brightness=brightness)
                continue
            mesh = self._stage.mesh(int(geom["dataid"]) // 2)
            parts = (mesh.spheres, mesh.clusters, mesh.faces, mesh.corners)
            out = self._stage.vertices
            if faces := culling.gather(view.screen, matrix, view.mirrored, *parts, tiles, out):
                self._stage.brush.paint(geom, faces, brightness)

    def _paint_transparent(self, view: View, tiles: Tiles, shown: Geoms) -> None:
        if not len(shown):
            return
        gl = self._gl
        gl.glDepthMask(False)
        gl.glColorMask(1, 1, 1, 0)
        with self._blending(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA):
            # MuJoCo draws them twice, once in each order.
            self._paint(view, tiles, np.concatenate([shown, shown[::-1]]))
        gl.glColorMask(1, 1, 1, 1)
        gl.glDepthMask(True)

    def _confine(self, tiles: Tiles) -> None:
        left, bottom, right, top = bounds(tiles)
        # A pixel wider, since llvmpipe's scissor cuts through the samples of those on its edge.
        self._gl.glScissor(left - 1, bottom - 1, right - left + 2, top - bottom + 2)

    @contextlib.contextmanager
    def _blending(self, source: int, destination: int) -> Iterator[None]:
        self._gl.glEnable(self._gl.GL_BLEND)
        self._gl.glBlendFunc(source, destination)
        yield
        self._gl.glDisable(self._gl.GL_BLEND)

    def _lights(self, switch: Callable[[int], None]) -> None:
        for index in range(self._stage.scene.nlight):
            switch(self._gl.GL_LIGHT0 + index)

    def _place_lights(self) -> None:
        gl, scene = self._gl, self._stage.scene
        for name, light in enumerate(scene.lights[: scene.nlight], start=gl.GL_LIGHT0):
            if light.directional:
                gl.glLightfv(name, gl.GL_POSITION, [*(-light.dir), 0])
            else:
                gl.glLightfv(name, gl.GL_SPOT_DIRECTION, light.dir)
                gl.glLightfv(name, gl.GL_POSITION, [*light.pos, 1])

    def _direct_view(self, viewport: mujoco.MjrRect) -> View:
        gl = self._gl
        projection = gl.glGetFloatv(gl.GL_PROJECTION_MATRIX).T.astype(np.float64)
        to_clip = projection @ gl.glGetFloatv(gl.GL_MODELVIEW_MATRIX).T
        screen = Screen(viewport.width / 2, viewport.height / 2, self._camera.frustum_near)
        return View(screen, to_clip[[0, 1, 3]] * [[screen.half_width], [screen.half_height], [1]])
