"""Poses in which an item could rest on, in or beside a destination."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from orch_scripted.boxes import Boxes, aligned, clearance, rise
from orch_scripted.language import lexicon
from orch_scripted.language.entities import Entity
from orch_scripted.language.lexicon import Relation
from orch_scripted.poses import UP, Array, Pose, about, aligning, compass, joined, length, level
from orch_scripted.world import Item, Region, World

_TURNS = about(UP, np.radians(np.arange(0, 360, 45)))
_GRID = np.array([(x, y, 0.0) for x in (0, -1, 1) for y in (0, -1, 1)])
_MOST_SLACK = 0.12  # how far from the middle of a large surface to look
_GAP_BESIDE = 0.45  # as a share of the item's own half width


@dataclass(frozen=True)
class Spots:
    pose: Pose  # of the item
    cost: Array
    # How to back out sideways, where a roof rules out leaving upwards; else zero.
    exit: Array

    def __getitem__(self, index: Any) -> "Spots":
        return Spots(self.pose[index], self.cost[index], self.exit)


@dataclass(frozen=True)
class Destination:
    relation: Relation
    entity: Entity
    shared: bool = False  # whether another item is still to come

    def region_for(self, world: World) -> Region | None:
        if self.entity.part:
            return self.entity.part
        item = self.entity.item
        regions = [r for r in item.regions if r.is_surface == (self.relation is Relation.ON)]
        # Of several drawers, the one that is open.
        opened = {joint.body: abs(world.joint_value(joint)) for joint in item.joints}
        return max(
            regions or [region for region in item.regions if region.is_surface],
            key=lambda region: opened.get(region.body, 0.0),
            default=None,
        )


def spots(world: World, item: Item, destination: Destination) -> Spots:
    anchor = destination.entity.item
    if destination.relation not in (Relation.ON, Relation.IN):
        sides = lexicon.SIDE_OF.get(destination.relation)
        directions = np.array([lexicon.SIDES[sides]], float) if sides else compass(4)
        return beside(world, item, world.outline(anchor), directions)
    region = destination.region_for(world)
    if region is None:
        area = world.outline(anchor)
        return _within(world, item, anchor, area[0], destination.shared, spread=not anchor.movable)
    area = world.region(region)[0]
    if region.is_surface:
        return _within(world, item, anchor, area, destination.shared)
    return _inside(world, item, anchor, area, destination.shared)


def beside(world: World, item: Item, anchor: Boxes, directions: Array, gap: float = 0.0) -> Spots:
    rotations = _turns(world, item, np.eye(3))[::2]
    rotation = np.repeat(rotations, len(directions), axis=0)
    direction = np.tile(directions, (len(rotations), 1))
    own = _hulls(world, item, rotation).extent_along(direction)
    distance = anchor[0].extent_along(direction) + (1 + _GAP_BESIDE) * own + gap
    centres = anchor.centre + direction * distance[:, None]
    centres[:, 2] = anchor.centre[0, 2] - anchor.extent[0, 2]
    ground = [each.bodies[0] for each in world.items if not each.movable and not each.joints]
    poses = _standing(world, item, centres, rotation)
    return Spots(_landed(world, item, poses, world.shapes(ground)), 8 * own, np.zeros(3))


def _within(
    world: World, item: Item, anchor: Item, area: Boxes, shared: bool, spread: bool = True
) -> Spots:
    """On top of `anchor`, over `area`."""
    normal = area.pose.rotation[:, area.half.argmin()]
    slanted = not anchor.movable and 0.3 < abs(normal[2]) < 0.9
    # A slanted surface is a rack's ledge: the item leans with its foot on it.
    up = normal * np.sign(normal[2]) if slanted else UP
    rotations = aligning(UP, up) @ _turns(world, item, _level_frame(area))
    centres, rotation, cost = _spread(world, item, area, rotations, shared, spread)
    poses = _standing(world, item, centres + 0.01 * (up - UP), rotation, up)
    landed = _landed(world, item, poses, world.shapes(anchor.bodies))
    height = landed.position[:, 2] - poses.position[:, 2]
    return Spots(landed, cost + 20 * (height - height.min()) * spread, np.zeros(3))


def _inside(world: World, item: Item, anchor: Item, area: Boxes, shared: bool) -> Spots:
    walls = world.shapes(anchor.bodies)
    rotations = _turns(world, item, _level_frame(area))
    centres, rotation, cost = _spread(world, item, area, rotations, shared, True)
    under = (np.abs(level(walls.centre - area.centre)) <= walls.extent).all(axis=1)
    tops = (walls.centre + walls.extent)[under, 2]
    centres[:, 2] = max(tops[tops < area.centre[2]], default=area.centre[2] - area.extent[2])
    poses = _standing(world, item, centres + 0.002 * UP, rotation)
    roofed = (tops >= area.centre[2]).any()
    return Spots(poses, cost, _way_out(area, walls, world.hull(item)) if roofed else np.zeros(3))


def _way_out(area: Boxes, walls: Boxes, hull: Boxes) -> Array:
    """Through the side that has no wall, far enough to clear the roof."""
    ways = compass(4) @ _level_frame(area).T
    ways *= (area.extent_along(ways) + hull.half.max() + 0.02)[:, None]
    probes = aligned(np.tile(area.centre, (4, 1, 1)), np.full((4, 1, 3), 0.001))
    way: Array = ways[clearance(probes, walls, ways).argmax()]
    return way


def _spread(
    world: World, item: Item, area: Boxes, rotations: Array, shared: bool, spread: bool
) -> tuple[Array, Array, Array]:
    """Each rotation at the middle of the area and towards its edges and corners, with costs."""
    grid = _GRID if spread else _GRID[:1]
    rotation = np.repeat(rotations, len(grid), axis=0)
    axes = _level_frame(area).T[:2]
    own = _hulls(world, item, rotation)[:, None].extent_along(axes)
    # A thing may overhang a surface, but cannot pass through a wall.
    room = area.extent_along(axes) - own * (0.7 if area.half.min() < 0.01 else 1.0)
    steps = np.tile(grid[:, :2], (len(rotations), 1))
    offsets = (steps * np.clip(room, 0, _MOST_SLACK)) @ axes
    cost = (-8 if shared else 2) * length(offsets)
    return area.centre + offsets, rotation, cost - cost.min()


def _straightened(rotation: Array) -> tuple[Array, Array]:
    """The rotation with its most upright axis made vertical, and a level frame square with it."""
    axis = int(np.abs(rotation[2]).argmax())
    straight = aligning(rotation[:, axis] * np.sign(rotation[2, axis]), UP) @ rotation
    ahead = straight[:, (axis + 1) % 3]
    return straight, np.stack([ahead, np.cross(UP, ahead), UP], axis=1)


def _level_frame(area: Boxes) -> Array:
    return _straightened(area.pose.rotation)[1]


def _turns(world: World, item: Item, frame: Array) -> Array:
    """Rotations of the item standing straight: square with `frame`, and at each turn from there."""
    straight, own_frame = _straightened(world.pose_of(item).rotation)
    rotations: Array = _TURNS @ frame @ own_frame.T @ straight
    return rotations


def _hulls(world: World, item: Item, rotation: Array) -> Boxes:
    return world.hull(item).at(Pose(np.zeros((len(rotation), 3)), rotation))[:, 0]


def _standing(world: World, item: Item, feet: Array, rotation: Array, up: Array = UP) -> Pose:
    """The item's poses with the middle of its underside at `feet`."""
    hulls = _hulls(world, item, rotation)
    return joined([Pose(feet - hulls.centre + up * hulls.extent_along(up)[:, None], rotation)])


def _landed(world: World, item: Item, poses: Pose, ground: Boxes) -> Pose:
    return poses.shifted(UP * rise(world.hull(item).at(poses), ground)[0][:, None])
