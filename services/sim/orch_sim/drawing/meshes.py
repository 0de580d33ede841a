"""A visual mesh as MuJoCo compiles and draws it, and its faces in clusters for culling."""

import xml.etree.ElementTree as ET
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from orch_common.values import Vector
from orch_sim.worlds.lean import Asset

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]

# Without texture coordinates, a corner takes its face's normal if its own is further off than this.
_SMOOTH_COSINE = 0.8
_CLUSTER_FACES = 64
_CURVE_BITS = 10
CORNER_COLUMNS = 24


class Mesh(NamedTuple):
    # MuJoCo moves a mesh onto its axes of inertia. This is that frame in the file's own.
    position: Vector
    quaternion: Vector
    half_size: Vector
    radius: Vector
    textured: NDArray[np.bool_]
    # A row for each face: texture coordinates (2), normal (3) and position (3) of each corner.
    corners: Floats
    # For each cluster of neighbouring faces: a centre and radius, the faces' rows in `corners`,
    # and the nine coordinates of their corners, each in a row of its own.
    spheres: Floats
    faces: Indices
    clusters: Floats


def compile_mesh(asset: Asset) -> Mesh:
    mesh = ET.tostring(ET.Element("mesh", dict(asset), name="mesh"), encoding="unicode")
    geom = '<geom type="mesh" mesh="mesh" contype="0" conaffinity="0"/>'
    xml = f"<mujoco><asset>{mesh}</asset><worldbody>{geom}</worldbody></mujoco>"
    return mesh_of(mujoco.MjModel.from_xml_string(xml), 0)


def mesh_of(model: mujoco.MjModel, index: int) -> Mesh:
    is_mesh = model.geom_type == mujoco.mjtGeom.mjGEOM_MESH
    geom = np.argmax(is_mesh & (model.geom_dataid == index))
    corners = _corners(model, index)
    return Mesh(
        model.mesh_pos[index].copy(),
        model.mesh_quat[index].copy(),
        model.geom_size[geom].copy(),
        model.geom_rbound[[geom]],
        model.mesh_texcoordadr[[index]] >= 0,
        corners.reshape(-1, CORNER_COLUMNS),
        *_clusters(corners[:, :, 5:]),
    )


def _corners(model: mujoco.MjModel, index: int) -> Floats:
    start = model.mesh_faceadr[index]
    rows = slice(start, start + model.mesh_facenum[index])
    positions = model.mesh_vert[model.mesh_vertadr[index] :][model.mesh_face[rows]]
    normals = model.mesh_normal[model.mesh_normaladr[index] :][model.mesh_facenormal[rows]]
    if (first := model.mesh_texcoordadr[index]) >= 0:
        coordinates = model.mesh_texcoord[first:][model.mesh_facetexcoord[rows]]
    else:
        coordinates = np.zeros_like(positions[:, :, :2])
        normals = _with_sharp_edges(normals, positions)
    return np.concatenate([coordinates, normals, positions], axis=2, dtype=np.float32)


def _with_sharp_edges(normals: Floats, positions: Floats) -> Floats:
    """In single precision and in MuJoCo's order of operations, since the last bit can show."""
    flat = np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0])
    length = np.sqrt(_dot(flat, flat))[:, None]
    upright = np.array([0, 0, 1], np.float32)
    flat = np.where(length < 1e-10, upright, flat * (1 / length.clip(1e-10)))[:, None]
    sharp = _dot(normals, flat).astype(np.float64) < _SMOOTH_COSINE
    return np.where(sharp[..., None], flat, normals)


def _dot(first: Floats, second: Floats) -> Floats:
    product = first * second
    return np.asarray(product[..., 0] + product[..., 1] + product[..., 2])


def _clusters(triangles: Floats) -> tuple[Floats, Indices, Floats]:
    order = np.argsort(_z_order(triangles.mean(axis=1)), kind="stable").astype(np.int32)
    faces = np.pad(order, (0, -len(order) % _CLUSTER_FACES), "edge").reshape(-1, _CLUSTER_FACES)
    points = triangles[faces].reshape(len(faces), -1, 3)
    centres = (points.min(axis=1) + points.max(axis=1)) / 2
    radii = np.linalg.norm(points - centres[:, None], axis=2).max(axis=1)
    clusters = points.reshape(len(faces), _CLUSTER_FACES, 9).transpose(0, 2, 1)
    return np.column_stack([centres, radii]), faces, np.ascontiguousarray(clusters)


def _z_order(points: Floats) -> NDArray[np.int64]:
    """Each point's place along a curve that fills space, so that neighbours sort together."""
    shifted = points - points.min(axis=0)
    cells = (shifted / max(shifted.max(), 1e-9) * (2**_CURVE_BITS - 1)).astype(np.int64)
    places = np.zeros(len(points), np.int64)
    for bit in range(_CURVE_BITS):
        places |= ((cells >> bit) & 1) @ [1, 2, 4] << 3 * bit
    return places
