"""When the gripper held an object, and how each hold ended."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from orch.analyse.scene import Scene
from orch.analyse.signals import Goal, Mask, Signals, first, lengths, spans

LIFT_M = 0.02
# Near enough to the middle of a destination to have been meant for it.
AT_DESTINATION_M = 0.08
_CARRY_M = 0.03
_FALL_M = 0.03
_LOWERED_M = 0.02
_SHORTEST_HOLD_S = 0.2
_FLICKER_S = 0.2  # contacts come and go for this long within one hold
_FALL_S = 0.75


class Ending(StrEnum):
    HELD = "held"  # until the episode ended
    RELEASE = "release"
    SLIP = "slip"  # out of a closed gripper, before it could fall
    DROP = "drop"


@dataclass(frozen=True)
class Hold:
    body: int
    start: int
    end: int
    lift: int | None
    ending: Ending
    fall_m: float
    # Whether the gripper was told to open, as opposed to losing its grip.
    opened: bool


def find_holds(signals: Signals, scene: Scene) -> list[Hold]:
    found = (hold for body in scene.handled for hold in _Handling(signals, scene, body).holds())
    return sorted(found, key=lambda hold: hold.start)


class _Handling:
    def __init__(self, signals: Signals, scene: Scene, body: int) -> None:
        self._signals, self._scene, self._body = signals, scene, body
        cast, own = scene.cast, scene.cast.only(body)
        left, right = (scene.touching(cast.named(f"{s}_finger"), own) for s in ("left", "right"))
        self._airborne: Mask = ~scene.touching(own, ~cast.robot)
        # A bowl can also be carried wedged between one finger and the palm.
        wedged = (left | right) & scene.touching(cast.named("hand"), own) & self._airborne
        self._pinched: Mask = left & right | wedged
        self._held: Mask = self._pinched | (left | right) & self._airborne
        if signals.closed is not None:
            self._held &= signals.closed | self._pinched & self._airborne
        self._position = scene.positions[:, body]

    def holds(self) -> Iterator[Hold]:
        shortest = self._signals.steps_in(_SHORTEST_HOLD_S)
        runs = spans(self._held, gap=self._signals.steps_in(_FLICKER_S))
        runs = [(start, end) for start, end in runs if self._pinched[start:end].sum() >= shortest]
        limits = [start for start, _ in runs[1:]] + [self._signals.last]
        for (start, end), limit in zip(runs, limits, strict=False):
            yield self._hold(start, end, limit)

    def _hold(self, start: int, end: int, limit: int) -> Hold:
        lift = self._lift(start, end)
        if end > self._signals.last:
            return Hold(self._body, start, end - 1, lift, Ending.HELD, 0.0, False)
        after = slice(end - 1, min(end + self._signals.steps_in(_FALL_S), limit) + 1)
        heights = self._position[after, 2]
        fall_m = float(heights[0] - heights.min())
        closed = self._signals.closed
        opened = closed is None or not closed[end - 1 : end + 2].all()
        ending = Ending.RELEASE if opened else Ending.SLIP
        if self._is_delivered(after, opened):
            ending = Ending.RELEASE
        elif fall_m > _FALL_M and not (opened and self._was_lowered(start, end)):
            ending = Ending.DROP
        return Hold(self._body, start, end, lift, ending, fall_m, opened)

    def _lift(self, start: int, end: int) -> int | None:
        """Off its support and raised, or carried some way: a bowl may leave a shelf downwards."""
        moved = self._position[:end] - self._position[start]
        away = (moved[:, 2] > LIFT_M) | (lengths(moved) > _CARRY_M)
        return first(self._airborne[:end] & away, start)

    def _is_delivered(self, after: slice, opened: bool) -> bool:
        """Letting go over a basket is placing, however far the object falls."""
        return any(
            goal.met[after].any() or (opened and self._is_over(goal, after.start))
            for goal in self._signals.goals
            if goal.arguments[:1] == [self._scene.cast.names[self._body]]
        )

    def _is_over(self, goal: Goal, instant: int) -> bool:
        miss = self._scene.miss(self._body, goal)
        return miss is not None and bool(miss[instant] < AT_DESTINATION_M)

    def _was_lowered(self, start: int, end: int) -> bool:
        """Brought most of the way down before the gripper opened, which is how things are put."""
        heights = self._position[start:end, 2]
        landing = self._position[end : end + self._signals.steps_in(_FALL_S), 2].min()
        return bool(heights.max() - heights[-1] > max(_LOWERED_M, heights[-1] - landing))
