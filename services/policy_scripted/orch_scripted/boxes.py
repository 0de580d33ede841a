"""Oriented boxes, and how near they come to one another.

Only the six face normals of a pair are tried as separating axes. That can take two edges for closer
than they are, but never the reverse.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from orch_scripted.poses import UP, Array, Pose, joined, turned

FAR = 0.03  # gaps wider than this are not told apart
_CEILING = 1.0  # how far overhead obstacles are looked for


@dataclass(frozen=True, slots=True)
class Boxes:
    pose: Pose
    half: Array  # ... x 3

    def __getitem__(self, index: Any) -> "Boxes":
        return Boxes(self.pose[index], self.half[index])

    def __len__(self) -> int:
        return len(self.half)

    @property
    def centre(self) -> Array:
        return self.pose.position

    @property
    def extent(self) -> Array:
        """Half the size along the world's axes."""
        return turned(np.abs(self.pose.rotation), self.half)

    def extent_along(self, direction: Array) -> Array:
        shares = np.abs(turned(self.pose.rotation.swapaxes(-1, -2), direction))
        result: Array = (shares * self.half).sum(axis=-1)
        return result

    def at(self, pose: Pose) -> "Boxes":
        """These N boxes carried to a pose; or to each of K poses, which gives K x N."""
        carrier = Pose(pose.position[..., None, :], pose.rotation[..., None, :, :])
        placed = carrier @ self.pose
        return Boxes(placed, np.broadcast_to(self.half, placed.position.shape))

    def bounds(self) -> "Boxes":
        """One unturned box around them all."""
        low, high = (self.centre - self.extent).min(0), (self.centre + self.extent).max(0)
        return aligned(((low + high) / 2)[None], ((high - low) / 2)[None])


def aligned(centres: Array, halves: Array) -> Boxes:
    return Boxes(Pose(centres, np.broadcast_to(np.eye(3), (*centres.shape, 3))), halves)


def together(groups: Sequence[Boxes]) -> Boxes:
    if len(groups) < 2:
        return groups[0] if groups else aligned(np.empty((0, 3)), np.empty((0, 3)))
    halves = np.concatenate([each.half for each in groups])
    return Boxes(joined([each.pose for each in groups]), halves)


def clearance(movers: Boxes, obstacles: Boxes, travel: Array) -> Array:
    """The least gap while each of K groups of boxes moves by `travel`. Negative if they overlap."""
    pairs = _Pairs(movers, obstacles, travel, FAR)
    gaps = np.abs(pairs.offset + pairs.travel / 2) - np.abs(pairs.travel) / 2 - pairs.reach
    least = np.full(len(movers), FAR)
    np.minimum.at(least, pairs.group, gaps.max(axis=1))
    return least


def rise(movers: Boxes, obstacles: Boxes, margins: Sequence[float] = (0.0,)) -> Array:
    """How far each of K groups must go up to be above all that is in its way: margins x K."""
    pairs = _Pairs(movers, obstacles, UP * _CEILING, max(margins))
    speed = np.where(np.abs(pairs.travel) < 1e-9, 1e-9, pairs.travel) / _CEILING
    heights = np.zeros((len(margins), len(movers)))
    for row, margin in zip(heights, margins, strict=True):
        middle, spread = -pairs.offset / speed, (pairs.reach + margin) / np.abs(speed)
        enters, leaves = (middle - spread).max(axis=1), (middle + spread).min(axis=1)
        np.maximum.at(row, pairs.group, np.where(enters < leaves, leaves, 0.0))
    return heights


class _Pairs:
    """Each mover and obstacle that may meet, projected on their six face normals."""

    def __init__(self, movers: Boxes, obstacles: Boxes, travel: Array, margin: float) -> None:
        travel = np.broadcast_to(travel, (len(movers), 3))
        self.group, part, other = _nearby(movers, obstacles, travel, max(margin, 0.0))
        mover, obstacle = movers[self.group, part], obstacles[other]
        normals = np.concatenate([mover.pose.rotation, obstacle.pose.rotation], axis=2)
        normals = normals.swapaxes(1, 2)
        shares = np.abs(normals[:, :3] @ obstacle.pose.rotation)
        self.reach = np.concatenate(
            [
                mover.half + turned(shares, obstacle.half),
                obstacle.half + turned(shares.swapaxes(1, 2), mover.half),
            ],
            axis=1,
        )
        self.offset = turned(normals, mover.centre - obstacle.centre)
        self.travel = turned(normals, travel[self.group])


def _nearby(movers: Boxes, obstacles: Boxes, travel: Array, margin: float) -> tuple[Array, ...]:
    centre = movers.centre + travel[:, None] / 2
    extent = movers.extent + np.abs(travel)[:, None] / 2 + margin
    low, high = centre - extent, centre + extent
    lows, highs = obstacles.centre - obstacles.extent, obstacles.centre + obstacles.extent
    around = (lows < high.max((0, 1), initial=-np.inf)) & (highs > low.min((0, 1), initial=np.inf))
    others = np.flatnonzero(around.all(axis=1))
    near = np.ones((*centre.shape[:2], len(others)), dtype=bool)
    for axis in range(3):
        near &= lows[others, axis] < high[..., axis, None]
        near &= highs[others, axis] > low[..., axis, None]
    group, part, other = np.nonzero(near)
    return group, part, others[other]
