"""Chooses a grasp and a resting spot together, since each limits the other."""

from dataclasses import dataclass

import numpy as np

from orch_scripted.boxes import Boxes, clearance, rise
from orch_scripted.planning import hand
from orch_scripted.planning.grasps import Grasps, item_grasps
from orch_scripted.planning.spots import Spots
from orch_scripted.poses import UP, Array, Pose, compass, dot, length, unit
from orch_scripted.world import Item, World

_GRASPS = 64  # the best are paired with every spot
_BATCH = 32  # pairs checked for collisions at once
_MOST_BATCHES = 6
_GOOD_ENOUGH = 0.15  # no search goes on for less than this
_DROP_COST = 8.0  # per metre that the item would fall
# The item's hull is a box, so a round item fits where its hull would not quite.
_HULL_MARGINS = (-0.012, -0.004, 0.0, 0.004)
_HAND_MARGINS = (0.0, 0.008)
_OVERHEAD = 0.08  # what reaches less far above an item is its own support or container
_SIDESTEPS = np.concatenate([compass(8) * distance for distance in (0.04, 0.07, 0.11)])
RELEASE_NARROWER = 0.01  # letting go needs less room between the fingers than taking hold
OVER_THE_SILL = 0.008  # how high an item is carried in under a roof


@dataclass(frozen=True)
class Release:
    pose: Pose  # of the item
    exit: Array
    rests: bool  # whether it is set down, as opposed to dropped


def choose_grasp(world: World, item: Item, spots: Spots | None, tried: list[Pose]) -> Grasps | None:
    """The best grasp that is not near one of those `tried`, given in the item's frame."""
    now = world.pose_of(item)
    grasps = item_grasps(world, item, sideways=spots is not None and bool(spots.exit.any()))
    if not len(grasps.cost):
        return None
    grasps = grasps.approached(world.obstacles(exact=item)).both_ways()
    grasps = grasps.costing(hand.strain(grasps.pose, world.base))
    for earlier in tried:
        before = now @ earlier
        near = length(grasps.pose.position - before.position) < 0.015
        alike = np.abs(dot(grasps.pose.rotation.swapaxes(1, 2), before.rotation.T)).min(1) > 0.97
        grasps = grasps.costing(0.3 * near + 0.7 * (near & alike))
    grasps = grasps.best(_GRASPS)
    chosen = 0 if spots is None else _search(world, item, grasps, spots)[0]
    return grasps[chosen]


def choose_release(world: World, item: Item, opening: float, spots: Spots) -> Release:
    """For an item that is already in the hand."""
    held = Grasps(world.hand[None], np.array([opening]), np.zeros(1))
    _, spot, height = _search(world, item, held, spots)
    return Release(spots.pose[spot].shifted(UP * height), spots.exit, height == 0)


def sidestep(world: World, item: Item) -> Array:
    """The way out from under whatever overhangs the item; zero if nothing does."""
    others = world.obstacles(without=item.bodies)
    steps = np.concatenate([np.zeros((1, 3)), _SIDESTEPS])
    raised = world.pose_of(item).shifted(UP * 0.02)
    hulls = world.hull(item).at(raised.shifted(steps))
    if rise(hulls[:1], others, _HULL_MARGINS[:1])[0, 0] < _OVERHEAD:
        return np.zeros(3)
    there = rise(hulls, others, [-0.004, 0.004]).sum(axis=0)
    on_the_way = clearance(hulls, others, -steps)
    cost = 10 * there + hand.crowding(on_the_way + 0.01) + np.linalg.norm(steps, axis=1)
    step: Array = steps[cost.argmin()]
    return step


def _search(world: World, item: Item, grasps: Grasps, spots: Spots) -> tuple[int, int, float]:
    """The best grasp, its spot, and how far above the spot the hand must let go."""
    others = world.obstacles(without=item.bodies)
    spot_costs, floors = _room_for_item(world, item, spots, others)
    hands = spots.pose[None] @ (world.pose_of(item).inverse() @ grasps.pose)[:, None]
    costs = grasps.cost[:, None] + spot_costs + hand.strain(hands, world.base)
    costs += 0.1 * (1 - dot(hands.rotation[..., 0], grasps.pose.rotation[:, None, :, 0]))
    if spots.exit.any():
        costs += 2 * (1 + hands.rotation[..., 2] @ unit(spots.exit))
    order = np.argsort(costs, axis=None, kind="stable")[: _BATCH * _MOST_BATCHES]
    least, best = np.inf, (0, 0, 0.0)
    for start in range(0, len(order), _BATCH):
        grasp, spot = np.unravel_index(order[start : start + _BATCH], costs.shape)
        if costs[grasp[0], spot[0]] > least - _GOOD_ENOUGH:
            break
        shapes = hand.hand_at(hands[grasp, spot], grasps.opening[grasp] - RELEASE_NARROWER)
        extra, heights = _room_for_hand(shapes, spots.exit, others)
        total = costs[grasp, spot] + extra
        if total[n := total.argmin()] < least:
            least, best = total[n], (int(grasp[n]), int(spot[n]), max(heights[n], floors[spot[n]]))
    return best


def _room_for_item(world: World, item: Item, spots: Spots, others: Boxes) -> tuple[Array, Array]:
    """Each spot's cost, and how far above it the item would land on something else."""
    if spots.exit.any():
        hulls = world.hull(item).at(spots.pose.shifted(UP * OVER_THE_SILL))
        gaps = clearance(hulls, others, spots.exit)
        return spots.cost + hand.crowding(gaps), np.zeros(len(gaps))
    heights = rise(world.hull(item).at(spots.pose), others, _HULL_MARGINS)
    return spots.cost + 20 * heights.mean(axis=0), heights[0]


def _room_for_hand(shapes: Boxes, way_out: Array, others: Boxes) -> tuple[Array, Array]:
    if way_out.any():
        shapes = Boxes(shapes.pose.shifted(UP * OVER_THE_SILL), shapes.half)
        return 2 * hand.crowding(clearance(shapes, others, way_out)), np.zeros(len(shapes))
    heights = rise(shapes, others, _HAND_MARGINS)
    return _DROP_COST * heights.mean(axis=0), heights[0]
