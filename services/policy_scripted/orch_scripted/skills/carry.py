"""Picking things up and putting them down."""

import dataclasses
from collections.abc import Callable

import numpy as np

from orch_scripted.faults import Fault, Faults
from orch_scripted.planning import hand
from orch_scripted.planning.grasps import APPROACH, Grasps, roomiest_opening
from orch_scripted.planning.spots import Spots
from orch_scripted.planning.transfer import (
    OVER_THE_SILL,
    RELEASE_NARROWER,
    choose_grasp,
    choose_release,
    sidestep,
)
from orch_scripted.poses import UP, Array, Pose, length, level
from orch_scripted.skills.arm import Arm, Skill
from orch_scripted.world import Item, World

ATTEMPTS = 4
_SLIPPED = 0.03
_LIFT = 0.12
_CAREFUL = 0.5  # speed near contact
_TOO_EARLY = 0.06  # how far short of the grasp the fault closes the hand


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


class Carrier:
    """Moves one item, starting over if the grasp fails or the item is lost."""

    def __init__(self, arm: Arm, item: Item, faults: Faults) -> None:
        self._arm, self._world, self._item, self._faults = arm, arm.world, item, faults
        self._body = item.bodies[0]
        self._tried: list[Array] = []
        self._opening = hand.WIDEST
        self._slipped: Callable[[], bool] = lambda: True
        self._blind = False  # a fault has it carry on as if it held the item

    def lift(self) -> Skill[bool]:
        for _ in range(ATTEMPTS):
            if (yield from self._pick(None)):
                raised = self._world.hand.shifted(UP * _LIFT)
                yield from self._arm.reach(raised, 0.01, until=self._lost)
                if not self._lost():
                    return True
            yield from let_go(self._arm, self._body, self._opening)
        return False

    def move(self, spots: Callable[[], Spots]) -> Skill[bool]:
        for _ in range(ATTEMPTS):
            placed = (yield from self._pick(spots())) and (yield from self._place(spots()))
            yield from let_go(self._arm, self._body, self._opening - RELEASE_NARROWER)
            if placed or self._blind:
                return placed
        return False

    def _lost(self) -> bool:
        return not self._blind and self._slipped()

    def _pick(self, spots: Spots | None) -> Skill[bool]:
        world = self._world
        grasp = choose_grasp(world, self._item, spots, self._tried)
        if grasp is None:
            return False
        self._tried.append(world.pose_of(self._item).inverse().apply(grasp.pose.position))
        self._opening = float(grasp.opening)
        opening = roomiest_opening(grasp, world.obstacles(exact=self._item))
        grasp = dataclasses.replace(grasp, opening=np.array(opening))
        self._blind = self._faults.is_due(Fault.CLOSES_EARLY)
        holds = yield from take_hold(self._arm, self._body, grasp, _TOO_EARLY * self._blind)
        self._faults.fires(Fault.CLOSES_EARLY)
        if not (holds or self._blind):
            return False
        self._slipped = slip_alarm(world, self._body)
        self._arm.doing = "lift"
        if (aside := sidestep(world, self._item)).any():
            yield from self._arm.reach(world.hand.shifted(UP * 0.02 + aside), 0.01)
        return True

    def _place(self, spots: Spots) -> Skill[bool]:
        arm, world, item = self._arm, self._world, self._item
        release = choose_release(world, item, self._opening, spots)
        in_hand = world.pose_of(item).inverse() @ world.hand

        def placed(offset: Array) -> Pose:
            """Where the hand must be, however the item has shifted in it."""
            held = in_hand if self._blind else world.pose_of(item).inverse() @ world.hand
            return Pose(release.pose.shifted(offset).apply(held.position), turned_to)

        turned_to = (release.pose @ in_hand).rotation
        yield from self._fumble()
        arm.doing = "carry"
        above = UP * (OVER_THE_SILL if release.exit.any() else 0.02)
        yield from arm.travel(placed(release.exit + above), item, self._lost)
        if self._lost():
            return False
        arm.doing = "place"
        turned_to = (release.pose @ world.pose_of(item).inverse() @ world.hand).rotation
        turned_to = (release.pose @ in_hand).rotation if self._blind else turned_to
        if release.exit.any():
            yield from arm.reach(placed(release.exit + above), 0.008)
        elif length(level(placed(above).position - world.hand.position)) > 0.012:
            yield from arm.travel(placed(above), item, self._lost)
        yield from arm.reach(placed(above), 0.008, until=self._lost)
        yield from self._lower(placed, release.rests)
        return bool(length(level(world.pose_of(item).position - release.pose.position)) < 0.04)

    def _lower(self, placed: Callable[[Array], Pose], rests: bool) -> Skill[None]:
        """Down to the planned height and, if the item is to rest there, on until it does."""
        yield from self._arm.reach(placed(UP * 0.002), 0.006, _CAREFUL)
        if rests:
            lower = placed(-UP * 0.02)
            yield from self._arm.reach(
                lambda: lower, 0.005, _CAREFUL / 2, lambda: self._world.is_supported(self._body)
            )

    def _fumble(self) -> Skill[None]:
        """The faults that open the hand in mid-air, well before the destination."""
        for fault in (Fault.DROPS, Fault.DROPS_AND_RECOVERS):
            if self._faults.is_due(fault):
                yield from self._arm.reach(self._world.hand.shifted(UP * _LIFT), 0.02)
                self._faults.fires(fault)
                self._blind = fault is Fault.DROPS
                yield from self._arm.grip(hand.WIDEST)
                yield from self._arm.wait(6)
