"""Where to hold or push a drawer, door or knob, so that the hand can follow it all the way."""

import numpy as np

from orch_scripted.boxes import Boxes, clearance
from orch_scripted.planning import hand
from orch_scripted.planning.grasps import Grasps, handle_grasps
from orch_scripted.poses import UP, Array, Pose, about, dot, joined, length, level, turned, unit
from orch_scripted.world import Joint, World

_SHORTLIST = 32
STANDOFF = 0.012  # between the fingertips and the face that they are about to push
_PUSH_TILTS = about(np.eye(3)[0], np.radians([0, -25, -45]))


def choose_hold(world: World, joint: Joint, change: float) -> Grasps | None:
    grasps = handle_grasps(world.shapes([joint.body]))
    travel = _travel(world, joint, change, grasps.pose.position)
    # What slides between the fingers is soon lost; a knob turns on the spot.
    slipping = np.abs(dot(unit(travel), grasps.pose.rotation[..., 1])) * (length(travel) > 0.04)
    return _best(world, joint, change, grasps.costing(0.2 * slipping))


def choose_push(world: World, joint: Joint, change: float) -> Grasps | None:
    parts = world.shapes([joint.body])
    along = unit(level(_travel(world, joint, change, parts.centre)))
    # The direction is squared with each part, which a hinge's tangent is not quite.
    shares = turned(parts.pose.rotation.swapaxes(1, 2), along)
    rows, axis = np.arange(len(parts)), np.abs(shares).argmax(axis=1)
    along = unit(level(parts.pose.rotation[rows, :, axis] * np.sign(shares[rows, axis])[:, None]))
    across = np.cross(UP, along)
    face = parts.centre - along * (parts.extent_along(along) + hand.FINGERTIP + STANDOFF)[:, None]
    face += UP * np.maximum(parts.extent[:, 2:] - 0.018, 0)
    frames = np.stack([across, along, np.broadcast_to(-UP, along.shape)], axis=-1)
    width = across * parts.extent_along(across)[:, None]
    upright = joined([Pose(face + share * width, frames) for share in (0, -0.5, 0.5)])
    poses = joined([upright @ Pose(np.zeros(3), tilt) for tilt in _PUSH_TILTS])
    inside = clearance(hand.hand_at(poses, 0.0)[:, :2], parts, np.zeros(3)) < 0.002
    narrow = np.tile(length(width), 3 * len(_PUSH_TILTS)) < 0.02
    return _best(world, joint, change, Grasps(poses, np.zeros(len(poses)), 5.0 * inside + narrow))


def _travel(world: World, joint: Joint, change: float, points: Array) -> Array:
    """How the points set off, scaled to the length of their whole path."""
    travel: Array = (world.joint_motion(joint, change / 100).apply(points) - points) * 100
    return travel


def _best(world: World, joint: Joint, change: float, grasps: Grasps) -> Grasps | None:
    if not len(grasps.cost):
        return None
    grasps = grasps.costing(_leverage(world, joint, grasps.pose.position)).both_ways()
    stages = [world.joint_motion(joint, change * share) for share in (0.0, 0.5, 1.0)]
    strains = [hand.strain(stage @ grasps.pose, world.base) for stage in stages]
    grasps = grasps.costing(np.max(strains, axis=0)).best(4 * _SHORTLIST)
    grasps = grasps.approached(world.obstacles()).best(_SHORTLIST)
    others = _fixed(world, joint)
    gaps = [
        clearance(hand.hand_at(stage @ grasps.pose, grasps.opening), others, np.zeros(3))
        for stage in stages[1:]
    ]
    return grasps.costing(hand.crowding(np.min(gaps, axis=0))).best(1)[0]


def _fixed(world: World, joint: Joint) -> Boxes:
    """Loose things give way, so only what is fixed can stop the hand."""
    loose = [item.bodies[0] for item in world.items if item.movable]
    return world.obstacles(without=[joint.body, *loose])


def _leverage(world: World, joint: Joint, points: Array) -> Array:
    """A hinge is turned from its axis or from far out, not from in between."""
    if joint.slides:
        return np.zeros(len(points))
    radius = length(_travel(world, joint, 1.0, points))
    cost: Array = 5 * np.minimum(radius, np.maximum(0.2 - radius, 0))
    return cost
