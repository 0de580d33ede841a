"""Draws one geom through OpenGL, with the very state that MuJoCo would set for it."""

import ctypes
import functools
import importlib
from collections.abc import Sequence

import mujoco
import numpy as np

from orch_sim.drawing import geoms
from orch_sim.drawing.context import open_gl
from orch_sim.drawing.geoms import Geom
from orch_sim.drawing.meshes import Floats

# Places in MuJoCo's display lists of shapes.
SHAPES = {geoms.SPHERE: 0, geoms.ELLIPSOID: 0, geoms.CYLINDER: 3, geoms.BOX: 6}
_SKY_PLANES = ((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0))


class Brush:
    def __init__(self, context: mujoco.MjrContext) -> None:
        self._gl, self._context = open_gl(), context
        self._textures = context.texture.copy()
        self._texture_kinds = context.textureType[: context.ntexture].copy()
        self._material_textures = context.mat_texid.reshape(-1, mujoco.mjtTextureRole.mjNTEXROLE)
        # Display lists that set a material, since Python is slow to make a dozen calls a geom.
        self._materials: dict[tuple[object, ...], int] = {}
        self._rotation = np.eye(4, dtype=np.float32)
        # Straight to the C function: PyOpenGL takes longer over an array than the driver does.
        multiply = importlib.import_module("OpenGL.platform").PLATFORM.GL.glMultMatrixf
        self._rotate = functools.partial(multiply, self._rotation.ctypes.data_as(ctypes.c_void_p))

    def paint(self, geom: Geom, faces: int = 0, brightness: float = 1.0) -> None:
        """A mesh is drawn as the first `faces` of the vertex array."""
        gl, kind = self._gl, int(geom["type"])
        gl.glCallList(self._material(geom, brightness))
        gl.glPushMatrix()
        gl.glTranslatef(*geom["pos"].tolist())
        self._rotation[:3, :3] = geom["mat"].T
        self._rotate()
        if kind == geoms.MESH:
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3 * faces)
        elif kind == geoms.PLANE:
            self._plane(geom)
        else:
            gl.glScalef(*geom["size"].tolist())
            gl.glCallList(self._context.baseBuiltin + SHAPES[kind])
        gl.glPopMatrix()

    def paint_sky(self, eye: Floats, distance: float) -> None:
        gl = self._gl
        for sky in np.flatnonzero(self._texture_kinds == mujoco.mjtTexture.mjTEXTURE_SKYBOX)[:1]:
            gl.glDisable(gl.GL_LIGHTING)
            gl.glCullFace(gl.GL_FRONT)
            gl.glPushMatrix()
            gl.glTranslatef(*eye.tolist())
            gl.glScalef(distance, distance, distance)
            self._texture(gl.GL_TEXTURE_CUBE_MAP, sky, _SKY_PLANES)
            gl.glColor4f(1, 1, 1, 1)
            gl.glCallList(self._context.baseBuiltin + SHAPES[geoms.CYLINDER])
            gl.glPopMatrix()
            gl.glCullFace(gl.GL_BACK)
            gl.glEnable(gl.GL_LIGHTING)

    def clean(self) -> None:
        """MuJoCo expects to find texturing off."""
        gl = self._gl
        generated = (gl.GL_TEXTURE_GEN_S, gl.GL_TEXTURE_GEN_T, gl.GL_TEXTURE_GEN_R)
        for feature in (gl.GL_TEXTURE_2D, gl.GL_TEXTURE_CUBE_MAP, *generated):
            gl.glDisable(feature)

    def close(self) -> None:
        for display_list in self._materials.values():
            self._gl.glDeleteLists(display_list, 1)

    def _plane(self, geom: Geom) -> None:
        if geom["dataid"] < 0:
            self._gl.glScalef(*geom["size"][:2].tolist(), 1)
        self._gl.glCallList(self._context.basePlane + int(geom["dataid"]) + 1)

    def _material(self, geom: Geom, brightness: float) -> int:
        key = (int(geom["objtype"]), int(geom["objid"]), geom["rgba"].tobytes(), brightness)
        if key not in self._materials:
            gl = self._gl
            self._materials[key] = int(gl.glGenLists(1))
            gl.glNewList(self._materials[key], gl.GL_COMPILE)
            self._set_texture(geom)
            self._set_colours(geom, brightness)
            gl.glEndList()
        return self._materials[key]

    def _set_colours(self, geom: Geom, brightness: float) -> None:
        gl, sides = self._gl, self._gl.GL_FRONT_AND_BACK
        colour = geom["rgba"][:3] * np.float32(brightness)
        gl.glMaterialfv(sides, gl.GL_EMISSION, [*(geom["emission"] * colour), 1])
        gl.glColor4f(*colour, geom["rgba"][3])
        gl.glMaterialf(sides, gl.GL_SHININESS, geom["shininess"] * 128)
        gl.glMaterialfv(sides, gl.GL_SPECULAR, [*[geom["specular"]] * 3, 1])

    def _set_texture(self, geom: Geom) -> None:
        gl, material = self._gl, geom["matid"]
        rgb = int(mujoco.mjtTextureRole.mjTEXROLE_RGB)
        texture = self._material_textures[material, rgb] if material >= 0 else -1
        if texture < 0:
            self.clean()
        elif geom["texcoord"]:
            self._texture(gl.GL_TEXTURE_2D, texture, ())
        elif self._texture_kinds[texture] == mujoco.mjtTexture.mjTEXTURE_2D:
            across, down = self._repeats(geom) / 2
            self._texture(gl.GL_TEXTURE_2D, texture, ((across, 0, 0, -0.5), (0, -down, 0, -0.5)))
        else:
            scale = geom["size"] if self._context.mat_texuniform[material] else np.ones(3)
            self._texture(gl.GL_TEXTURE_CUBE_MAP, texture, (np.eye(3, 4) * scale[:, None]).tolist())

    def _repeats(self, geom: Geom) -> Floats:
        """Of a flat texture, across the geom's own coordinates."""
        material, size = geom["matid"], geom["size"][:2]
        repeats: Floats = self._context.mat_texrepeat[2 * material : 2 * material + 2]
        size = np.where(size > 0, size, np.float32(1))
        # Meshes and listed planes come at full size; other shapes are scaled when they are drawn.
        if geom["dataid"] >= 0:
            repeats = (repeats / size).astype(np.float32)
        return repeats * size if self._context.mat_texuniform[material] else repeats

    def _texture(self, target: int, texture: int, planes: Sequence[Sequence[float]]) -> None:
        """`planes` make coordinates from a vertex's position, if it has none of its own."""
        gl = self._gl
        self.clean()
        gl.glEnable(target)
        gl.glBindTexture(target, int(self._textures[texture]))
        for axis, plane in enumerate(planes):
            gl.glEnable(gl.GL_TEXTURE_GEN_S + axis)
            gl.glTexGenfv(gl.GL_S + axis, gl.GL_OBJECT_PLANE, plane)
