"""How high the hand must go to get from one pose to another."""

import numpy as np

from orch_scripted.boxes import Boxes, rise
from orch_scripted.planning import hand
from orch_scripted.poses import UP, Pose, about, length, level, rotation_vector, unit
from orch_scripted.world import Item, World

_SPACING = 0.035  # between the poses that are checked
_MARGIN = 0.015
_SWAY = 0.015  # more margin per radian turned, since turning throws the hand off its line


def cruising_height(world: World, goal: Pose, opening: float, held: Item | None) -> float:
    """The lowest height at which the hand, and what it holds, passes over everything."""
    start = world.hand
    turn = rotation_vector(goal.rotation @ start.rotation.T)
    way = level(goal.position - start.position)
    shares = np.linspace(0, 1, 2 + int(max(length(way) / _SPACING, length(turn) / 0.4)))
    lowest = min(start.position[2], goal.position[2])
    positions = level(start.position) + shares[:, None] * way + UP * lowest
    path = Pose(positions, about(unit(turn), shares * length(turn)) @ start.rotation)
    margin = _MARGIN + _SWAY * float(length(turn))
    others = world.obstacles(without=held.bodies if held else ())
    movers: list[Boxes] = [hand.hand_at(path, opening)]
    if held:
        movers.append(world.hull(held).at(path @ (start.inverse() @ world.pose_of(held))))
    return float(lowest + max(rise(each, others, [margin]).max() for each in movers))
