"""A visual mesh as MuJoCo compiles and draws it."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from orch_common.values import Vector
from orch_sim.worlds.lean import Asset

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]

# Without texture coordinates, a corner takes its face's normal if its own is further off than this.
_SMOOTH_COSINE = 0.8


@dataclass(frozen=True)
class Mesh:
    # MuJoCo moves a mesh onto its axes of inertia. This is that frame in the file's own.
    position: Vector
    quaternion: Vector
    half_size: Vector
    radius: Vector
    points: Floats
    faces: Indices
    # Three rows a face: texture coordinates (if it has any), normal, position.
    corners: Floats

    @property
    def textured(self) -> bool:
        return self.corners.shape[1] == 8


def compile_mesh(asset: Asset) -> Mesh:
    mesh = ET.tostring(ET.Element("mesh", dict(asset), name="mesh"), encoding="unicode")
    geom = '<geom type="mesh" mesh="mesh" contype="0" conaffinity="0"/>'
    xml = f"<mujoco><asset>{mesh}</asset><worldbody>{geom}</worldbody></mujoco>"
    return mesh_of(mujoco.MjModel.from_xml_string(xml), 0)


def mesh_of(model: mujoco.MjModel, index: int) -> Mesh:
    start = model.mesh_faceadr[index]
    rows = slice(start, start + model.mesh_facenum[index])
    points = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]].copy()
    faces = model.mesh_face[rows].copy()
    positions = points[faces]
    normals = model.mesh_normal[model.mesh_normaladr[index] :][model.mesh_facenormal[rows]]
    if (first := model.mesh_texcoordadr[index]) >= 0:
        columns = [model.mesh_texcoord[first:][model.mesh_facetexcoord[rows]], normals, positions]
    else:
        columns = [_with_sharp_edges(normals, positions), positions]
    corners = np.concatenate(columns, axis=2).reshape(3 * len(faces), -1)
    is_mesh = model.geom_type == mujoco.mjtGeom.mjGEOM_MESH
    geom = np.argmax(is_mesh & (model.geom_dataid == index))
    frame = (model.mesh_pos[index], model.mesh_quat[index])
    bounds = (model.geom_size[geom], model.geom_rbound[geom : geom + 1])
    position, quaternion, half_size, radius = (each.copy() for each in (*frame, *bounds))
    return Mesh(position, quaternion, half_size, radius, points, faces, corners)


def _with_sharp_edges(normals: Floats, positions: Floats) -> Floats:
    """In single precision and in MuJoCo's order of operations, since the last bit can show."""
    flat = np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0])
    length = np.sqrt(_dot(flat, flat))[:, None]
    flat = np.where(length < 1e-10, np.float32([0, 0, 1]), flat * (1 / length.clip(1e-10)))[:, None]
    sharp = _dot(normals, flat).astype(np.float64) < _SMOOTH_COSINE
    return np.where(sharp[..., None], flat, normals)


def _dot(first: Floats, second: Floats) -> Floats:
    product = first * second
    return product[..., 0] + product[..., 1] + product[..., 2]
