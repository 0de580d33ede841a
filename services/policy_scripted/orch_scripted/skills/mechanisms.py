"""Opening and closing drawers and doors, and turning knobs."""

import numpy as np

from orch_scripted.planning.mechanisms import STANDOFF, choose_hold, choose_push
from orch_scripted.poses import Array, Pose, length
from orch_scripted.skills.arm import Arm, Skill
from orch_scripted.skills.holding import ATTEMPTS, let_go, slip_alarm, take_hold
from orch_scripted.world import Joint

_LEAD = 0.025  # how far ahead of the body the hand aims, in metres
_LEAD_ANGLE = 0.55  # and at most this, in radians
_THERE = 0.003  # in either unit
_NEARLY = 0.07  # of the whole range: not worth starting over for, unless it is to be shut


def drive(arm: Arm, joint: Joint, goal: float, pushing: bool) -> Skill[bool]:
    """Brings a joint to `goal`, by holding its body or by pushing it with the fingertips."""
    world = arm.world
    slack = max(abs(goal), _THERE) if goal == joint.shut else _NEARLY * abs(joint.wide)
    onward = np.sign(joint.shut - joint.wide) * (1 if goal == joint.shut else -1)
    for _ in range(ATTEMPTS):
        change = goal - world.joint_value(joint)
        if change * onward < slack:
            return True
        grasp = (choose_push if pushing else choose_hold)(world, joint, change)
        if grasp is None:
            return False
        if (yield from take_hold(arm, joint.body, grasp)):
            yield from _follow(arm, joint, goal, grasp.pose.rotation, pushing)
        yield from let_go(arm, joint.body, float(grasp.opening))
    return False


def _follow(arm: Arm, joint: Joint, goal: float, rotation: Array, pushing: bool) -> Skill[None]:
    world = arm.world
    arm.doing = "push" if pushing else "pull" if joint.slides else "turn"
    start = Pose(world.hand.position, rotation)
    first, sign = world.joint_value(joint), float(np.sign(goal - world.joint_value(joint)))
    radius = length(world.joint_motion(joint, 0.01).apply(start.position) - start.position) / 0.01
    lead = min((_LEAD + STANDOFF * pushing) / max(float(radius), 1e-6), _LEAD_ANGLE)

    slipped = slip_alarm(world, joint.body)

    def ahead() -> Pose:
        return world.joint_motion(joint, world.joint_value(joint) - first + sign * lead) @ start

    def over() -> bool:
        return (slipped() and not pushing) or sign * (goal - world.joint_value(joint)) < _THERE

    yield from arm.reach(ahead, 0.001, until=over)
