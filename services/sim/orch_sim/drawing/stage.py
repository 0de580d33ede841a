"""A task's model with its looks put back, drawn by MuJoCo's own renderer."""

import copy

import mujoco
import numpy as np

from orch_common.errors import unknown_name
from orch_common.values import Pixels, Vector
from orch_sim.drawing.brush import Brush
from orch_sim.drawing.context import open_gl, vertex_array
from orch_sim.drawing.library import Library
from orch_sim.drawing.meshes import CORNER_COLUMNS, Mesh, mesh_of
from orch_sim.worlds.world import World

_CAMERA_NAMES = {"robot0_eye_in_hand": "wrist"}
_MAX_GEOMS = 1000
_COLLISION_GROUP = 0
_FIRST_SIDE = 256  # pixels; the buffer grows when a larger picture is asked for


class Stage:
    def __init__(self, world: World, library: Library) -> None:
        self._gl, self._lamps = open_gl(), np.array(world.lamps, np.int64)
        self._left_out, self._library = world.left_out, library
        world.clear()
        self.model = model = copy.copy(world.model)
        self.data = mujoco.MjData(model)
        self._meshes = {
            index: library.mesh(asset) for index, asset in world.left_out.meshes.items()
        }
        self._restore_geoms()
        # Room for the faces of any one mesh. Memory that is never written costs nothing.
        most = max([*model.mesh_facenum, *(len(mesh.corners) for mesh in self._meshes.values())])
        self.vertices = np.empty((most, CORNER_COLUMNS), np.float32)
        # The scene's extent, which sets the near and far planes, depends on those geoms.
        mujoco.mj_setConst(model, self.data)
        if not model.light_castshadow.any():
            model.vis.quality.shadowsize = 0
        self._open_context(_FIRST_SIDE, _FIRST_SIDE)
        self.scene = mujoco.MjvScene(model, _MAX_GEOMS)
        self._options = mujoco.MjvOption()
        self._options.geomgroup[_COLLISION_GROUP] = 0
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED

    def mesh(self, index: int) -> Mesh:
        if index not in self._meshes:
            self._meshes[index] = mesh_of(self.model, index)
        return self._meshes[index]

    def camera_id(self, name: str) -> int:
        own = [self.model.camera(index).name for index in range(self.model.ncam)]
        names = [_CAMERA_NAMES.get(each, each) for each in own]
        if name not in names:
            raise unknown_name("camera", name, names)
        return names.index(name)

    def pose(self, body_positions: Vector, body_quaternions: Vector, sim_state: Vector) -> None:
        model, data = self.model, self.data
        model.body_pos[:], model.body_quat[:] = body_positions, body_quaternions
        data.qpos[:], model.site_rgba[self._lamps, 3] = np.split(sim_state, [model.nq])
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)

    def look(self, camera: int, viewport: mujoco.MjrRect) -> None:
        """Fill `scene` with the posed model as a camera has it."""
        width, height = self.context.offWidth, self.context.offHeight
        if viewport.width > width or viewport.height > height:
            self.close()
            self._open_context(max(viewport.width, width), max(viewport.height, height))
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.context)
        self._camera.fixedcamid = camera
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self.model, self.data, self._options, None, self._camera, everything, self.scene
        )

    def draw(self, viewport: mujoco.MjrRect) -> Pixels:
        """MuJoCo's way, bottom row first."""
        if not self._meshes_uploaded:
            self._upload_meshes()
        mujoco.mjr_render(viewport, self.scene, self.context)
        pixels = np.empty((viewport.height, viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, viewport, self.context)
        return pixels

    def clear(self, viewport: mujoco.MjrRect) -> None:
        """Have MuJoCo draw nothing, which leaves OpenGL set up for the camera and the lights."""
        scene, sky = self.scene, mujoco.mjtRndFlag.mjRND_SKYBOX
        count, scene.ngeom, scene.flags[sky] = scene.ngeom, 0, False
        mujoco.mjr_render(viewport, scene, self.context)
        scene.ngeom, scene.flags[sky] = count, True

    def read_with_alpha(self, area: mujoco.MjrRect) -> Pixels:
        """Each pixel is the mean of its samples."""
        gl, context = self._gl, self.context
        corners = (area.left, area.bottom, area.left + area.width, area.bottom + area.height)
        gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, context.offFBO_r)
        gl.glBlitFramebuffer(*corners, *corners, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, context.offFBO_r)
        pixels = np.empty((area.height, area.width, 4), np.uint8)
        rectangle = (area.left, area.bottom, area.width, area.height)
        gl.glReadPixels(*rectangle, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        mujoco.mjr_restoreBuffer(context)
        return pixels

    def unload_meshes(self) -> None:
        """Free the copies that only `draw` needs. It makes them again."""
        for index in self._left_out.meshes:
            self._gl.glNewList(self.context.baseMesh + 2 * index, self._gl.GL_COMPILE)
            self._gl.glEndList()
        self._meshes_uploaded = False

    def close(self) -> None:
        # MuJoCo deletes the textures that it finds here, and the real ones are the library's.
        self.context.texture[:] = self._blank_textures
        self.context.free()
        self.brush.close()

    def _open_context(self, width: int, height: int) -> None:
        """MuJoCo uploads the stand-ins, and the real textures then take their places."""
        self.model.vis.global_.offwidth, self.model.vis.global_.offheight = width, height
        self.context = mujoco.MjrContext(self.model, mujoco.mjtFontScale.mjFONTSCALE_100)
        self._blank_textures = self.context.texture.copy()
        for index, asset in self._left_out.textures.items():
            self.context.texture[index] = self._library.texture(asset)
        self.brush = Brush(self.context)
        self._meshes_uploaded = False

    def _upload_meshes(self) -> None:
        gl = self._gl
        for index in self._left_out.meshes:
            with vertex_array(corners := self._meshes[index].corners):
                gl.glNewList(self.context.baseMesh + 2 * index, gl.GL_COMPILE)
                gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3 * len(corners))
                gl.glEndList()
        self._meshes_uploaded = True

    def _restore_geoms(self) -> None:
        model, offset = self.model, np.empty(3)
        for name, index in self._left_out.geoms.items():
            geom, mesh = model.geom(name), self._meshes[index]
            mujoco.mju_rotVecQuat(offset, mesh.position, geom.quat)
            geom.pos += offset
            mujoco.mju_mulQuat(geom.quat, geom.quat.copy(), mesh.quaternion)
            geom.type, geom.dataid, geom.sameframe = mujoco.mjtGeom.mjGEOM_MESH, index, 0
            geom.size, geom.rbound = mesh.half_size, mesh.radius
            if not mesh.textured:
                model.mesh_texcoordadr[index] = -1
