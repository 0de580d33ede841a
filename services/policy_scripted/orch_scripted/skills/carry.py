"""Picking things up and putting them down."""

from collections.abc import Callable

from orch_scripted.faults import Fault, Faults
from orch_scripted.planning import hand, transfer
from orch_scripted.planning.grasps import widened
from orch_scripted.planning.spots import Spots
from orch_scripted.poses import UP, Array, Pose, length, level
from orch_scripted.skills.arm import Arm, Skill
from orch_scripted.skills.holding import ATTEMPTS, let_go, slip_alarm, take_hold
from orch_scripted.world import Item

_LIFT = 0.12
_HOVER = 0.02
_CAREFUL = 0.5  # speed near contact
_CLOSE_ENOUGH = 0.04  # to the planned spot
_TOO_EARLY = 0.06  # how far short of the grasp the fault closes the hand
_FALL_STEPS = 6


class Carrier:
    """Moves one item, starting over if the grasp fails or the item is lost."""

    def __init__(self, arm: Arm, item: Item, faults: Faults) -> None:
        self._arm, self._world, self._item, self._faults = arm, arm.world, item, faults
        self._body = item.bodies[0]
        self._tried: list[Pose] = []  # grasps, in the item's frame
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
            yield from let_go(self._arm, self._body, self._opening - transfer.RELEASE_NARROWER)
            if placed or self._blind:
                return placed
        return False

    def _lost(self) -> bool:
        return not self._blind and self._slipped()

    def _pick(self, spots: Spots | None) -> Skill[bool]:
        world = self._world
        grasp = transfer.choose_grasp(world, self._item, spots, self._tried)
        if grasp is None:
            return False
        self._tried.append(world.pose(self._body).inverse() @ grasp.pose)
        self._opening = float(grasp.opening)
        grasp = widened(grasp, world.obstacles(exact=self._item))
        self._blind = self._faults.is_due(Fault.CLOSES_EARLY)
        holds = yield from take_hold(self._arm, self._body, grasp, _TOO_EARLY * self._blind)
        self._faults.fires(Fault.CLOSES_EARLY)
        if not (holds or self._blind):
            return False
        self._slipped = slip_alarm(world, self._body)
        self._arm.doing = "lift"
        if (aside := transfer.sidestep(world, self._item)).any():
            yield from self._arm.reach(world.hand.shifted(UP * _HOVER + aside), 0.01)
        return True

    def _place(self, spots: Spots) -> Skill[bool]:
        arm, world = self._arm, self._world
        release = transfer.choose_release(world, self._item, self._opening, spots)
        first_hold = world.pose(self._body).inverse() @ world.hand

        def placed(offset: Array) -> Pose:
            """Where the hand must be, however the item has shifted in it."""
            hold = first_hold if self._blind else world.pose(self._body).inverse() @ world.hand
            return release.pose.shifted(offset) @ hold

        yield from self._fumble()
        arm.doing = "carry"
        above = UP * (transfer.OVER_THE_SILL if release.exit.any() else _HOVER)
        if not self._lost():
            yield from arm.travel(placed(release.exit + above), self._item, self._lost)
        if self._lost():
            return False
        arm.doing = "place"
        if release.exit.any():
            yield from arm.reach(placed(release.exit + above), 0.008, until=self._lost)
        yield from arm.reach(placed(above), 0.008, until=self._lost)
        if not self._lost():
            yield from self._lower(placed, release.rests)
        missed_by = length(level(world.pose(self._body).position - release.pose.position))
        return bool(missed_by < _CLOSE_ENOUGH)

    def _lower(self, placed: Callable[[Array], Pose], rests: bool) -> Skill[None]:
        """Down to the planned height and, if the item is to rest there, on until it does."""
        yield from self._arm.reach(placed(UP * 0.002), 0.006, _CAREFUL)
        if rests:
            lower = placed(-UP * _HOVER)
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
                yield from self._arm.wait(_FALL_STEPS)
