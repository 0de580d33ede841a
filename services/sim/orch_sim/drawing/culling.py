"""Finds the triangles that can colour a pixel.

A scene has half a million triangles and a frame 65,000 pixels, so most triangles fall between the
points that the rasteriser samples. Every test here errs towards keeping a triangle.

A `matrix` has three rows, which give x, y and w; the pixel is (x / w, y / w) from the centre.
`tiles` says which squares of the picture are to be drawn.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from orch_common.values import Pixels
from orch_sim.drawing.meshes import Floats, Indices

TILE = 8  # pixels
# llvmpipe samples each pixel at these four points, and rounds vertices to this many bits.
SAMPLES = ((0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875))
SUBPIXEL_BITS = 8
# The same points on a grid of quarter pixels: the column of the one in each row.
_SAMPLE_COLUMNS = (1, 3, 0, 2)
# How far llvmpipe's vertex can be from ours: by its rounding, and by single precision in the world.
_ROUNDING_PIXELS = 0.003
_PRECISION_METRES = 1e-6
# A triangle that spans more rows and columns of the grid than this is kept without a test.
_LARGE = 1024
# A pixel's alpha is at most 192 if one of its samples is uncovered.
_OPAQUE = 250

Tiles = NDArray[np.bool_]


class Screen(NamedTuple):
    half_width: float
    half_height: float
    near: float  # metres


@njit(cache=True)
def cover(screen: Screen, matrix: Floats, spheres: Floats, tiles: Tiles) -> None:
    """Mark the tiles that any of the spheres may touch."""
    gains = _gains(matrix)
    for index in range(len(spheres)):
        left, right, bottom, top, _ = _footprint(screen, matrix, gains, spheres, index)
        for row in range(bottom, top):
            for column in range(left, right):
                tiles[row, column] = True


@njit(cache=True)
def touching(screen: Screen, matrices: Floats, spheres: Floats, tiles: Tiles) -> Tiles:
    """Whether each sphere, under its own matrix, may touch a marked tile."""
    found = np.zeros(len(spheres), np.bool_)
    for index in range(len(spheres)):
        matrix = matrices[index]
        found[index] = _any(tiles, _footprint(screen, matrix, _gains(matrix), spheres, index))
    return found


@njit(cache=True, error_model="numpy")
def gather(
    screen: Screen,
    matrix: Floats,
    mirrored: bool,
    spheres: Floats,
    clusters: Floats,
    faces: Indices,
    corners: Floats,
    tiles: Tiles,
    out: Floats,
) -> int:
    """Copy the corners of a mesh's faces that can show into `out`, and return how many faces.

    They stay in their order, which decides between faces at the same depth.
    """
    gains, size = _gains(matrix), clusters.shape[2]
    kept = np.zeros(len(corners), np.bool_)
    flat, likely = np.empty((6, size), np.float32), np.empty(size, np.bool_)
    winding = np.float32(-1 if mirrored else 1)
    for index in range(len(spheres)):
        footprint = _footprint(screen, matrix, gains, spheres, index)
        if not _any(tiles, footprint):
            continue
        if footprint[4] <= screen.near:
            for slot in range(size):
                kept[faces[index, slot]] = True
            continue
        error = _PRECISION_METRES * max(gains[0], gains[1]) / footprint[4]
        slack = np.float32(4 * (_ROUNDING_PIXELS + error))
        _project(screen, matrix, clusters[index], flat)
        _sift(flat, winding, slack, likely)
        for slot in range(size):
            if likely[slot] and _covers_a_sample(flat, slot, winding, slack, tiles):
                kept[faces[index, slot]] = True
    return int(_copy_kept(kept, corners, out))


@njit(cache=True)
def paste(drawn: Pixels, left: int, bottom: int, tiles: Tiles, picture: Pixels) -> bool:
    """Copy the marked tiles from an RGBA part of the picture. Returns whether all were opaque."""
    opaque = True
    for row in range(bottom, bottom + drawn.shape[0]):
        for column in range(left, left + drawn.shape[1]):
            if tiles[row // TILE, column // TILE]:
                for channel in range(3):
                    picture[row, column, channel] = drawn[row - bottom, column - left, channel]
                opaque &= drawn[row - bottom, column - left, 3] >= _OPAQUE
    return opaque


@njit(cache=True)
def _copy_kept(kept: Tiles, corners: Floats, out: Floats) -> int:
    count = 0
    for face in range(len(kept)):
        if kept[face]:
            for column in range(corners.shape[1]):
                out[count, column] = corners[face, column]
            count += 1
    return count


@njit(cache=True)
def _gains(matrix: Floats) -> tuple[float, float, float]:
    """The most that x, y and w can change over a metre."""
    return _gain(matrix, 0), _gain(matrix, 1), _gain(matrix, 2)


@njit(cache=True)
def _gain(matrix: Floats, row: int) -> float:
    return math.sqrt(float(matrix[row, 0] ** 2 + matrix[row, 1] ** 2 + matrix[row, 2] ** 2))


@njit(cache=True, inline="always")
def _row(matrix: Floats, row: int, x: float, y: float, z: float) -> float:
    return float(matrix[row, 0] * x + matrix[row, 1] * y + matrix[row, 2] * z + matrix[row, 3])


@njit(cache=True, error_model="numpy")
def _footprint(
    screen: Screen, matrix: Floats, gains: tuple[float, float, float], spheres: Floats, index: int
) -> tuple[int, int, int, int, float]:
    """A sphere's range of tile columns, its range of tile rows, and its least depth."""
    x, y, z, radius = spheres[index, 0], spheres[index, 1], spheres[index, 2], spheres[index, 3]
    depth = _row(matrix, 2, x, y, z)
    least, most = depth - radius * gains[2], depth + radius * gains[2]
    if most < screen.near:
        return 0, 0, 0, 0, least
    nearest = max(least, screen.near)
    across, up = _row(matrix, 0, x, y, z), _row(matrix, 1, x, y, z)
    left, right = _span(across, radius * gains[0], nearest, most, screen.half_width)
    bottom, top = _span(up, radius * gains[1], nearest, most, screen.half_height)
    return left, right, bottom, top, least


@njit(cache=True, error_model="numpy")
def _span(centre: float, reach: float, near: float, far: float, half: float) -> tuple[int, int]:
    """The range of tiles along one axis, with a tenth of a pixel to spare."""
    low = half + min((centre - reach) / near, (centre - reach) / far) - 0.1
    high = half + max((centre + reach) / near, (centre + reach) / far) + 0.1
    if high < 0 or low > 2 * half:
        return 0, 0
    return int(max(low, 0.0)) // TILE, int(min(high, 2 * half - 1)) // TILE + 1


@njit(cache=True)
def _any(tiles: Tiles, footprint: tuple[int, int, int, int, float]) -> bool:
    for row in range(footprint[2], footprint[3]):
        for column in range(footprint[0], footprint[1]):
            if tiles[row, column]:
                return True
    return False


@njit(cache=True, error_model="numpy", fastmath=True)
def _project(screen: Screen, matrix: Floats, cluster: Floats, flat: Floats) -> None:
    """Each corner's x and y on the grid of quarter pixels. Branchless, so it is vectorised."""
    left, bottom = np.float32(4 * screen.half_width - 0.5), np.float32(4 * screen.half_height - 0.5)
    (xx, xy, xz, x1), (yx, yy, yz, y1), (wx, wy, wz, w1) = _rows(matrix)
    for corner in range(3):
        xs, ys, zs = cluster[3 * corner], cluster[3 * corner + 1], cluster[3 * corner + 2]
        across, up = flat[2 * corner], flat[2 * corner + 1]
        for slot in range(len(xs)):
            x, y, z = xs[slot], ys[slot], zs[slot]
            scale = np.float32(4) / (wx * x + wy * y + wz * z + w1)
            across[slot] = (xx * x + xy * y + xz * z + x1) * scale + left
            up[slot] = (yx * x + yy * y + yz * z + y1) * scale + bottom


@njit(cache=True, inline="always")
def _rows(m: Floats) -> tuple[tuple[float, ...], ...]:
    return (
        (m[0, 0], m[0, 1], m[0, 2], m[0, 3]),
        (m[1, 0], m[1, 1], m[1, 2], m[1, 3]),
        (m[2, 0], m[2, 1], m[2, 2], m[2, 3]),
    )


@njit(cache=True, fastmath=True)
def _sift(flat: Floats, winding: float, slack: float, likely: Tiles) -> None:
    """Which faces look at the camera, and reach a row and a column of the grid. Also vectorised."""
    for slot in range(len(likely)):
        ax, ay, bx, by, cx, cy = _corners(flat, slot)
        left, right = min(ax, bx, cx) - slack, max(ax, bx, cx) + slack
        bottom, top = min(ay, by, cy) - slack, max(ay, by, cy) + slack
        area = winding * ((bx - ax) * (cy - ay) - (by - ay) * (cx - ax))
        facing = area >= -(slack + slack) * (right - left + top - bottom)
        likely[slot] = facing & (np.floor(right) >= left) & (np.floor(top) >= bottom)


@njit(cache=True, inline="always")
def _corners(flat: Floats, slot: int) -> tuple[float, ...]:
    return flat[0, slot], flat[1, slot], flat[2, slot], flat[3, slot], flat[4, slot], flat[5, slot]


@njit(cache=True, fastmath=True, inline="always")
def _covers_a_sample(flat: Floats, slot: int, winding: float, slack: float, tiles: Tiles) -> bool:
    ax, ay, bx, by, cx, cy = _corners(flat, slot)
    left, right = min(ax, bx, cx) - slack, max(ax, bx, cx) + slack
    bottom, top = min(ay, by, cy) - slack, max(ay, by, cy) + slack
    # Moving each corner by `slack` changes an edge's function by no more than this.
    limit = -(slack + slack) * (right - left + top - bottom)
    first, last = max(math.ceil(left), 0), min(math.floor(right), 4 * TILE * tiles.shape[1] - 1)
    low, high = max(math.ceil(bottom), 0), min(math.floor(top), 4 * TILE * tiles.shape[0] - 1)
    if last >= first and (last - first) * (high - low) > _LARGE:
        return True
    for row in range(low, high + 1):
        column = first + ((_SAMPLE_COLUMNS[row & 3] - first) & 3)
        while column <= last:
            x, y = np.float32(column), np.float32(row)
            inside = min(
                winding * ((bx - ax) * (y - ay) - (by - ay) * (x - ax)),
                winding * ((cx - bx) * (y - by) - (cy - by) * (x - bx)),
                winding * ((ax - cx) * (y - cy) - (ay - cy) * (x - cx)),
            )
            if inside >= limit and tiles[row // (4 * TILE), column // (4 * TILE)]:
                return True
            column += 4
    return False
