"""A camera that draws MuJoCo's picture from a small part of the scene's triangles.

While the camera stands still, it also keeps the parts of its last frame where nothing has moved.
"""

import mujoco
import numpy as np

from orch_common.values import Pixels
from orch_sim.drawing import culling, geoms
from orch_sim.drawing.brush import SHAPES
from orch_sim.drawing.culling import Tiles
from orch_sim.drawing.geoms import Geoms
from orch_sim.drawing.passes import Frame, View, bounds
from orch_sim.drawing.stage import Stage

_KNOWN_KINDS = np.isin(np.arange(mujoco.mjtGeom.mjGEOM_NONE), [*SHAPES, geoms.PLANE, geoms.MESH])


class SparseCamera:
    def __init__(self, stage: Stage, viewport: mujoco.MjrRect) -> None:
        self._stage, self._viewport = stage, viewport
        self._pixels = np.zeros((viewport.height, viewport.width, 3), np.uint8)
        self._last_geoms: Geoms | None = None
        self._last_setting = b""
        # Drawing the sky costs as much when it is hidden, so it is left out until a gap shows.
        self._sees_sky = False

    def draw(self) -> Pixels:
        """What `stage.draw` would give. The array is reused."""
        frame = Frame(self._stage, self._viewport)
        if not self._can_draw(frame):
            self._pixels = self._stage.draw(self._viewport)
        elif (tiles := self._changed_tiles(frame)).any():
            self._redraw(frame, tiles)
        self._last_geoms, self._last_setting = frame.geoms, self._setting(frame)
        return self._pixels

    def _can_draw(self, frame: Frame) -> bool:
        """Shadows, endless planes and planes seen from behind are left to MuJoCo."""
        planes = frame.geoms[frame.geoms["type"] == geoms.PLANE]
        return bool(
            _KNOWN_KINDS[frame.geoms["type"]].all()
            and not self._stage.model.light_castshadow.any()
            and planes["size"][:, :2].all()
            and not any(geoms.faces_away(plane, frame.eye) for plane in planes)
        )

    def _setting(self, frame: Frame) -> bytes:
        """What colours every pixel: the camera, the lights, and where the mirror is."""
        views = [view.matrix for view in (frame.view, frame.reflected) if view is not None]
        lights = [self._stage.data.light_xpos, self._stage.data.light_xdir]
        return b"".join(each.tobytes() for each in (*views, *lights, frame.geoms["objid"]))

    def _changed_tiles(self, frame: Frame) -> Tiles:
        if self._last_geoms is None or self._setting(frame) != self._last_setting:
            return np.ones(frame.tile_shape, bool)
        changed = frame.geoms != self._last_geoms
        moved = np.concatenate([self._last_geoms[changed], frame.geoms[changed]])
        tiles = self._cover(frame, frame.view, moved)
        if frame.reflected is not None:
            tiles |= self._cover(frame, frame.reflected, moved) & frame.mirror_tiles
        return tiles

    def _cover(self, frame: Frame, view: View, shown: Geoms) -> Tiles:
        tiles = np.zeros(frame.tile_shape, bool)
        whole = geoms.bounding_spheres(shown)[:, None]
        kinds = shown[["type", "dataid"]].tolist()
        for (kind, mesh), matrix, sphere in zip(kinds, view.matrices(shown), whole, strict=True):
            spheres = self._stage.mesh(mesh // 2).spheres if kind == geoms.MESH else sphere
            culling.cover(view.screen, matrix, spheres, tiles)
        return tiles

    def _redraw(self, frame: Frame, tiles: Tiles) -> None:
        height, width, _ = self._pixels.shape
        left, bottom, right, top = np.minimum(bounds(tiles), [width, height] * 2).tolist()
        area = mujoco.MjrRect(left, bottom, right - left, top - bottom)
        frame.draw(tiles, self._sees_sky)
        drawn = self._stage.read_with_alpha(area)
        covered = culling.paste(drawn, left, bottom, tiles, self._pixels)
        if not (covered or self._sees_sky):
            self._sees_sky = True
            self._redraw(Frame(self._stage, self._viewport), tiles)
