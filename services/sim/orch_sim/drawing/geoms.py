"""The geoms of a MuJoCo scene, as one NumPy array."""

import ctypes
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from orch_sim.drawing.meshes import Floats

PLANE = int(mujoco.mjtGeom.mjGEOM_PLANE)
SPHERE = int(mujoco.mjtGeom.mjGEOM_SPHERE)
ELLIPSOID = int(mujoco.mjtGeom.mjGEOM_ELLIPSOID)
CYLINDER = int(mujoco.mjtGeom.mjGEOM_CYLINDER)
BOX = int(mujoco.mjtGeom.mjGEOM_BOX)
MESH = int(mujoco.mjtGeom.mjGEOM_MESH)

# The start of C's mjvGeom.
_INTEGERS = ("type", "dataid", "objtype", "objid", "category", "matid", "texcoord", "segid")
_ARRAYS = {"size": 3, "pos": 3, "mat": (3, 3), "rgba": 4}
_FLOATS = ("emission", "specular", "shininess", "reflectance")
_GEOM = np.dtype(
    [(name, np.int32) for name in _INTEGERS]
    + [(name, np.float32, shape) for name, shape in _ARRAYS.items()]
    + [(name, np.float32) for name in _FLOATS]
    + [("label", "S100"), ("camdist", np.float32), ("modelrbound", np.float32)]
)

Geoms = NDArray[np.void]
Geom = Any  # one row of Geoms


def read_geoms(scene: mujoco.MjvScene) -> Geoms:
    """A copy, without those that are wholly transparent, which is how robosuite hides sites."""
    first, second = (geom.size.ctypes.data - 4 * len(_INTEGERS) for geom in scene.geoms[:2])
    memory = (ctypes.c_char * (scene.ngeom * (second - first))).from_address(first)
    geoms = np.ndarray(scene.ngeom, _GEOM, memoryview(memory), strides=second - first)
    shown = geoms[geoms["rgba"][:, 3] > 0]
    shown["label"], shown["camdist"] = b"", 0  # scratch space, which may hold anything
    return shown


def placements(geoms: Geoms) -> NDArray[np.float64]:
    """The 4 x 4 matrix from each geom's frame to the world's."""
    matrices = np.zeros((len(geoms), 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = geoms["mat"], geoms["pos"], 1
    return matrices


def bounding_spheres(geoms: Geoms) -> Floats:
    """Centre and radius, in each geom's own frame."""
    spheres = np.zeros((len(geoms), 4), np.float32)
    spheres[:, 3] = np.linalg.norm(geoms["size"], axis=1)
    return spheres


def is_transparent(geoms: Geoms) -> NDArray[np.bool_]:
    return geoms["rgba"][:, 3].astype(np.float64) < 0.995


def near_to_far(geoms: Geoms, eye: Floats) -> Geoms:
    """By the distance to each one's bounding sphere, as MuJoCo sorts them."""
    if len(geoms) < 2:
        return geoms
    size, kind = geoms["size"], geoms["type"]
    radius = np.select(
        [geoms["objtype"] == mujoco.mjtObj.mjOBJ_GEOM, kind == CYLINDER, kind == BOX],
        [geoms["modelrbound"], np.hypot(size[:, 0], size[:, 2]), np.linalg.norm(size, axis=1)],
        size.max(axis=1),
    )
    distance = np.linalg.norm(geoms["pos"] - eye, axis=1) - radius
    return geoms[np.argsort(np.where(kind == PLANE, np.inf, distance), kind="stable")]


def faces_away(geom: Geom, eye: Floats) -> bool:
    return bool((eye - geom["pos"]) @ geom["mat"][:, 2] < 0)


def mirror_index(geoms: Geoms) -> int | None:
    """MuJoCo reflects in only the first shiny plane or box."""
    flat = (geoms["type"] == PLANE) | (geoms["type"] == BOX)
    found = np.flatnonzero(flat & (geoms["reflectance"] > 0) & ~is_transparent(geoms))
    return int(found[0]) if len(found) else None


def mirror_surface(geom: Geom) -> Geom:
    """A plane, or the top of a box as a plane."""
    surface = geom.copy()
    if surface["type"] == BOX:
        surface["type"] = PLANE
        surface["pos"] += surface["size"][2] * surface["mat"][:, 2]
    return surface


def reflection(surface: Geom) -> Floats:
    """The 4 x 4 matrix that mirrors the world, with MuJoCo's rounding."""
    normal = surface["mat"][:, 2]
    outer = np.outer(normal, normal)
    matrix = np.eye(4, dtype=np.float32)
    matrix[:3, :3] -= 2 * outer
    matrix[:3, 3] = 2 * (outer * surface["pos"]).sum(axis=1)
    return matrix
