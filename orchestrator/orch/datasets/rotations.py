"""Rotations, for whole episodes at once."""

import numpy as np

from orch.datasets.episode import PerStep


def axis_angles(xyzw: PerStep) -> PerStep:
    """robosuite's form, whose angle runs to 2 pi. scipy's would flip its sign beyond pi."""
    w = np.clip(xyzw[:, 3:].astype(np.float64), -1, 1)
    sine = np.sqrt(1 - w * w)
    scale = np.divide(2 * np.arccos(w), sine, out=np.zeros_like(w), where=sine > 0)
    return np.asarray(xyzw[:, :3] * scale)


def poses(matrices: PerStep) -> PerStep:
    """Position and w-x-y-z quaternion from 4x4 transforms.

    scipy would first mend each single-precision matrix by an SVD, which outweighs the reading.
    """
    m = matrices.astype(np.float64)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(m[..., :3, :3], (-2, -1), (0, 1))
    # Each row is the quaternion times four times one of its elements. The largest is the surest.
    products = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    surest = np.diagonal(products).argmax(axis=-1)
    wxyz = np.moveaxis(np.take_along_axis(products, surest[None, None], axis=0)[0], 0, -1)
    wxyz /= np.copysign(np.linalg.norm(wxyz, axis=-1, keepdims=True), wxyz[..., :1])
    return np.concatenate([m[..., :3, 3], wxyz], axis=-1)
