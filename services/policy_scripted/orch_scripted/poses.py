"""Rigid poses, singly or in batches. Metres and radians."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, slots=True)
class Pose:
    """Leading dimensions make a batch, and broadcast as in NumPy."""

    position: Array  # ... x 3
    rotation: Array  # ... x 3 x 3

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(self.apply(other.position), self.rotation @ other.rotation)

    def __getitem__(self, index: Any) -> "Pose":
        return Pose(self.position[index], self.rotation[index])

    def __len__(self) -> int:
        return len(self.position)

    def apply(self, points: Array) -> Array:
        moved: Array = self.position + turned(self.rotation, points)
        return moved

    def inverse(self) -> "Pose":
        back = self.rotation.swapaxes(-1, -2)
        return Pose(-turned(back, self.position), back)

    def shifted(self, offset: Array) -> "Pose":
        position = self.position + offset
        return Pose(position, np.broadcast_to(self.rotation, (*position.shape, 3)))


def joined(batches: Sequence[Pose]) -> Pose:
    return Pose(
        np.concatenate([each.position.reshape(-1, 3) for each in batches]),
        np.concatenate([each.rotation.reshape(-1, 3, 3) for each in batches]),
    )


def turned(rotation: Array, vectors: Array) -> Array:
    result: Array = np.einsum("...ij,...j->...i", rotation, vectors)
    return result


def dot(left: Array, right: Array) -> Array:
    result: Array = np.einsum("...i,...i->...", left, right)
    return result


def length(vectors: Array) -> Array:
    result: Array = np.sqrt(dot(vectors, vectors))
    return result


def unit(vectors: Array) -> Array:
    result: Array = vectors / np.maximum(length(vectors), 1e-9)[..., None]
    return result


def level(vectors: Array) -> Array:
    """The horizontal part."""
    result: Array = vectors * (1 - UP)
    return result


def from_quaternion(quaternion: Sequence[float]) -> Array:
    w, x, y, z = quaternion
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )


_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).swapaxes(1, 2)


def about(axis: Array, angle: ArrayLike) -> Array:
    """The rotation by `angle` about a unit `axis`."""
    cross = np.einsum("...k,kij->...ij", axis, _CROSS)
    angles = np.asarray(angle)[..., None, None]
    result: Array = np.eye(3) + np.sin(angles) * cross + (1 - np.cos(angles)) * (cross @ cross)
    return result


def aligning(start: Array, end: Array) -> Array:
    """The least rotation that takes one unit vector to another, which is not its opposite."""
    normal = np.cross(start, end)
    return about(unit(normal), np.arctan2(length(normal), dot(start, end)))


def rotation_vector(rotation: Array) -> Array:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    twice_sine = math.hypot(zy - yz, xz - zx, yx - xy)
    angle = math.atan2(twice_sine, xx + yy + zz - 1)
    scale = angle / max(twice_sine, 1e-9)
    return np.array([scale * (zy - yz), scale * (xz - zx), scale * (yx - xy)])


def compass(count: int) -> Array:
    """`count` horizontal directions, evenly spread."""
    angles = np.arange(count) * (2 * np.pi / count)
    return np.stack([np.cos(angles), np.sin(angles), np.zeros(count)], axis=1)
