"""Ways to take hold of a body, found from its collision boxes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from orch_scripted.boxes import Boxes, clearance
from orch_scripted.planning import hand
from orch_scripted.poses import UP, Array, Pose, about, dot, joined, length, level, turned, unit
from orch_scripted.world import Item, World

APPROACH = 0.06  # the straight run-in to a grasp

_WIDEST_PART = hand.WIDEST - 0.008
_SPARE_OPENING = 0.025
_DEPTH = 0.021  # below the top of a part; the palm is 0.031 behind the grip point
_PAD_OFFSET = 0.003  # the middle of the pads is this far behind the grip point
_TILTS = about(np.eye(3)[0], np.radians([0, -25, 25, -50, 50]))
_SIDEWAYS_TILTS = about(np.eye(3)[0], np.radians([-45, 45, -60, 60, -75, 75]))
# Leaning over one finger, or twisted. 45 degrees suits what is round though its box is square.
_SKEWS = about(np.eye(3)[[1, 1, 2, 2, 2]], np.radians([-20, 20, -18, 18, 45]))
_BAR_TURNS = np.radians(np.arange(0, 360, 15))
_HALF_TURN = np.diag([-1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Grasps:
    pose: Pose
    opening: Array
    cost: Array

    def __getitem__(self, index: Any) -> "Grasps":
        return Grasps(self.pose[index], self.opening[index], self.cost[index])

    def costing(self, more: Array | float) -> "Grasps":
        return Grasps(self.pose, self.opening, self.cost + more)

    def both_ways(self) -> "Grasps":
        """Each also with the fingers swapped, which differs only for the wrist."""
        swapped = Pose(self.pose.position, self.pose.rotation @ _HALF_TURN)
        return _merged(self, Grasps(swapped, self.opening, self.cost))

    def best(self, count: int) -> "Grasps":
        return self[np.argsort(self.cost, kind="stable")[:count]]

    def approached(self, obstacles: Boxes) -> "Grasps":
        """With the cost of whatever the hand would brush on its way in."""
        back = -APPROACH * self.pose.rotation[..., 2]
        gaps = clearance(hand.hand_at(self.pose, self.opening), obstacles, back)
        return self.costing(hand.crowding(gaps))


def item_grasps(world: World, item: Item, sideways: bool = False) -> Grasps:
    """Around the whole item if it fits in the hand, and else by a rim, handle or knob."""
    outline, shapes = world.outline(item), world.shapes(item.bodies)
    tilts = _SIDEWAYS_TILTS if sideways else _TILTS
    whole = _pinches(outline, None, tilts)
    grasps = _merged(whole, _askew(whole)) if len(whole.cost) else _pinches(shapes, shapes, tilts)
    # The pads resist turning about the line between them least.
    lever = level(grasps.pose.position - outline.centre[0])
    along = np.abs(dot(lever, grasps.pose.rotation[..., 0]))
    sideways = np.sqrt(np.maximum(length(lever) ** 2 - along**2, 0))
    return grasps.costing(2 * along + 6 * sideways + 2 * grasps.opening)


def widened(grasp: Grasps, obstacles: Boxes) -> Grasps:
    """Fully open, which forgives the most, wherever there is room for that."""
    openings = np.array([grasp.opening, hand.WIDEST])
    both = Grasps(joined([grasp.pose] * 2), openings, np.zeros(2))
    narrow, wide = both.approached(obstacles).cost
    return both[1] if wide <= narrow + 0.02 else grasp


def handle_grasps(shapes: Boxes) -> Grasps:
    return _merged(_pinches(shapes, shapes, _TILTS), _around_bars(shapes))


def _merged(first: Grasps, second: Grasps) -> Grasps:
    return Grasps(
        joined([first.pose, second.pose]),
        np.concatenate([first.opening, second.opening]),
        np.concatenate([first.cost, second.cost]),
    )


def _pinches(parts: Boxes, body: Boxes | None, tilts: Array) -> Grasps:
    """From above, across each level axis of each part, where the rest of `body` leaves room."""
    is_level = np.abs(parts.pose.rotation[:, 2]) < 0.4
    index, axis = np.nonzero(is_level & (2 * parts.half < _WIDEST_PART))
    parts, across = parts[index], parts.pose.rotation[index, :, axis]
    down = unit(across * across[:, 2:] - UP)
    height = np.maximum(parts.extent_along(down) - _DEPTH, _PAD_OFFSET)
    upright = Pose(parts.centre - down * height[:, None], _frames(across, down))
    opening = _opening(parts.half[np.arange(len(axis)), axis])
    if body is not None:
        fingers = hand.hand_at(upright, opening)[:, :4]
        free = np.flatnonzero(clearance(fingers, body, np.zeros(3)) > 0.002)
        upright, opening = upright[free], opening[free]
    poses = joined([upright @ Pose(np.zeros(3), tilt) for tilt in tilts])
    return Grasps(poses, np.tile(opening, len(tilts)), np.zeros(len(poses)))


def _askew(grasps: Grasps) -> Grasps:
    """Second-best, for when a neighbour is in the palm's way."""
    poses = joined([grasps.pose @ Pose(np.zeros(3), skew) for skew in _SKEWS])
    return Grasps(poses, np.full(len(poses), hand.WIDEST), np.full(len(poses), 0.25))


def _around_bars(parts: Boxes) -> Grasps:
    """From every side of each part that is long and thin."""
    sizes = np.sort(parts.half, axis=1)
    bars = parts[(sizes[:, 1] < 0.012) & (sizes[:, 2] > 0.03)]
    rows, order = np.arange(len(bars)), np.argsort(bars.half, axis=1)
    along, thin = (bars.pose.rotation[rows, :, order[:, rank]][:, None] for rank in (2, 0))
    across = turned(about(along, _BAR_TURNS), thin)
    pointing = np.cross(along, across)
    poses = Pose(bars.centre[:, None] - _PAD_OFFSET * pointing, _frames(across, pointing))
    opening = np.repeat(_opening(bars.half.min(axis=1) - 0.005), len(_BAR_TURNS))
    return Grasps(joined([poses]), opening, np.zeros(len(opening)))


def _opening(half_width: Array) -> Array:
    """The fingers can be held at whole centimetres."""
    opening: Array = np.minimum(np.ceil((2 * half_width + _SPARE_OPENING) * 100) / 100, hand.WIDEST)
    return opening


def _frames(across: Array, pointing: Array) -> Array:
    return np.stack([across, np.cross(pointing, across), pointing], axis=-1)
