"""Taking hold of a body, and letting go of it."""

from collections.abc import Callable

from orch_scripted.planning import hand
from orch_scripted.planning.grasps import APPROACH, Grasps
from orch_scripted.poses import Array, length
from orch_scripted.skills.arm import Arm, Skill
from orch_scripted.world import World

ATTEMPTS = 4  # at any one skill
_SLIPPED = 0.03


def take_hold(arm: Arm, body: int, grasp: Grasps, short_by: float = 0.0) -> Skill[bool]:
    """Brings the hand in along its own axis, and closes it. True if it closed on the body."""
    back = -grasp.pose.rotation[:, 2]
    arm.doing, arm.opening = "reach", float(grasp.opening)
    entry = grasp.pose.shifted(back * (APPROACH * (0.4 if back[2] > 0.95 else 1.0) + short_by))
    yield from arm.travel(entry)
    yield from arm.reach(entry, 0.008)
    yield from arm.reach(grasp.pose.shifted(back * short_by), 0.003)
    if not grasp.opening:
        return True
    arm.doing = "grasp"
    return (yield from arm.grip(0.0, lambda: arm.world.is_gripped(body)))


def slip_alarm(world: World, body: int) -> Callable[[], bool]:
    """Tells whether a body has left the hand since now. Contacts flicker too much to go by."""

    def grip_point() -> Array:
        return world.pose(body).inverse().apply(world.hand.position)

    start = grip_point()
    return lambda: bool(length(grip_point() - start) > _SLIPPED)


def let_go(arm: Arm, body: int, opening: float) -> Skill[None]:
    """Opens the hand and backs it out."""
    arm.doing = "release"
    if opening:
        yield from arm.grip(opening, lambda: not arm.world.is_touched(body))
    now = arm.world.hand
    yield from arm.reach(now.shifted(-now.rotation[:, 2] * APPROACH), 0.025)
    arm.opening = hand.WIDEST
