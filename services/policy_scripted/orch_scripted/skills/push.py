"""Pushing a thing across the table."""

import numpy as np

from orch_scripted.boxes import aligned, rise
from orch_scripted.planning import hand
from orch_scripted.planning.grasps import Grasps
from orch_scripted.poses import UP, Array, Pose, about, length, level
from orch_scripted.skills.arm import Arm, Skill
from orch_scripted.skills.holding import ATTEMPTS, let_go, take_hold
from orch_scripted.world import Item, World

_PRESS = 0.007  # the hand aims this far below the surface, which presses with a few newtons
_LEAD = 0.016
_THERE = 0.008
_DOWNWARD = about(UP, np.radians(np.arange(0, 360, 45))) @ np.diag([1.0, -1.0, -1.0])


def push(arm: Arm, item: Item, goal: Array) -> Skill[bool]:
    """Presses the fingertips on the item and slides it, so it cannot veer off as from a poke."""
    world = arm.world

    def remaining() -> Array:
        return level(goal - world.pose_of(item).position)

    def ahead() -> Pose:
        step = remaining() * min(2.0, _LEAD / max(float(length(remaining())), 1e-6))
        return Pose(world.hand.position + step - UP * _PRESS, press.pose.rotation)

    def over() -> bool:
        astray = length(level(world.hand.position - world.outline(item).centre[0]))
        return bool(length(remaining()) < _THERE or astray > world.hull(item).half.max())

    for _ in range(ATTEMPTS):
        if length(remaining()) < 2 * _THERE:
            return True
        press = _press(world, item)
        yield from take_hold(arm, item.bodies[0], press)
        arm.doing = "push"
        yield from arm.reach(ahead, 0.001, until=over)
        yield from let_go(arm, item.bodies[0], 0.0)
    return False


def _press(world: World, item: Item) -> Grasps:
    outline = world.outline(item)
    foot = outline.centre - UP * outline.extent
    probe = aligned(foot[None], np.full((1, 1, 3), hand.FINGERTIP))
    point = foot + UP * rise(probe, world.shapes(item.bodies))[0]
    poses = Pose(np.repeat(point, len(_DOWNWARD), axis=0), _DOWNWARD)
    presses = Grasps(poses, np.zeros(len(poses)), hand.strain(poses, world.base))
    return presses.approached(world.obstacles(without=item.bodies)).best(1)[0]
