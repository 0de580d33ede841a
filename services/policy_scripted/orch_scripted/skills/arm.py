"""Steers the hand through the ordinary seven-number action."""

from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from orch_scripted.planning import hand
from orch_scripted.planning.route import cruising_height
from orch_scripted.poses import UP, Array, Pose, about, length, level, rotation_vector
from orch_scripted.world import Item, World

Result = TypeVar("Result")
# Yields chunks of actions. The world shows their outcome when it resumes.
Skill = Generator[Array, None, Result]

_FULL_SHIFT, _FULL_TURN = 0.05, 0.5  # what an action of 1 asks the controller for
_FOLLOWED = 0.27  # the share of that which the arm covers in one step
_SHIFT_GAIN, _TURN_GAIN = 2.5, 1.5
_COASTING = 1.3  # steps for which the hand keeps its speed after it is told to stop
TOP_SPEED = 0.9  # short of the limit, as in people's demonstrations
_LONGEST_CHUNK = 4
_NOTCH = 0.01  # how far the fingers' set point moves in a step
_STALL_STEPS = 5
_MOST_TWIST = 2.0  # the wrist is turned in stages, lest it take the short way through its stop


class Arm:
    def __init__(self, world: World) -> None:
        self.world = world
        self.opening = hand.WIDEST  # wanted between the fingers
        self.doing = ""
        self._set_point = hand.WIDEST

    def wait(self, steps: int) -> Skill[None]:
        yield self._actions(np.zeros(6), steps)

    def grip(self, opening: float, until: Callable[[], bool] = lambda: False) -> Skill[bool]:
        """Moves the fingers while the hand stays where it is. True if `until` came to pass."""
        notches = round(abs(self._set_point - opening) / _NOTCH)
        self.opening, here = opening, self.world.hand
        for _ in range(notches // 2 + 3):
            done = until()
            shift, turn = self._error(here)
            yield self._actions(np.concatenate([shift / _FULL_SHIFT, turn / _FULL_TURN]), 2)
            if done:
                return True
        return until()

    def reach(
        self,
        goal: Pose | Callable[[], Pose],
        within: float = 0.004,
        speed: float = TOP_SPEED,
        until: Callable[[], bool] = lambda: False,
        keep_up: bool = False,
    ) -> Skill[None]:
        """Goes straight for a pose, until it is `within` it, or stuck, or told to stop.

        A goal given as a function is followed step by step, with no braking ahead of it.
        With `keep_up`, lost height is made good at once and not along the way.
        """
        turned_within = max(0.04, 8 * within)
        anchor, still = self.world.hand, 0
        before, steps = anchor.position, 1
        while still < _STALL_STEPS and not until():
            now = self.world.hand
            shift, turn = self._error(goal() if callable(goal) else goal)
            if length(shift) < within and length(turn) < turned_within:
                return
            if not callable(goal):
                shift = shift - _COASTING * (now.position - before) / steps
            actions = self._toward(shift, turn, speed, chunked=not callable(goal))
            before, steps = now.position, len(actions)
            if keep_up and shift[2] > 0:
                actions[:, 2] = min(shift[2] * _SHIFT_GAIN / _FULL_SHIFT / steps**0.5, speed)
            moved = length(now.position - anchor.position) > 0.003 * speed
            if moved or np.abs(now.rotation - anchor.rotation).max() > 0.04:
                anchor, still = now, 0
            still += len(actions) if still else 1
            yield actions

    def travel(
        self, goal: Pose, held: Item | None = None, until: Callable[[], bool] = lambda: False
    ) -> Skill[None]:
        """Up, across and to a point straight over the goal, clear of everything."""
        start = self.world.hand
        height = cruising_height(self.world, goal, self.opening, held)
        if start.position[2] < height - 0.01:
            raised = Pose(level(start.position) + UP * (height + 0.012), start.rotation)
            yield from self.reach(raised, 0.02, until=until)
        over = Pose(level(goal.position) + UP * max(height, goal.position[2]), goal.rotation)
        yield from self.reach(over, 0.012, until=until, keep_up=True)

    def _error(self, goal: Pose) -> tuple[Array, Array]:
        now = self.world.hand
        turn = rotation_vector(goal.rotation @ now.rotation.T)
        if length(turn) > 1.0:
            ahead = float(hand.twist(goal, self.world.base) - hand.twist(now, self.world.base))
            surplus = ahead - np.clip(ahead, -_MOST_TWIST, _MOST_TWIST)
            turn = rotation_vector(goal.rotation @ about(UP, -surplus) @ now.rotation.T)
        return goal.position - now.position, turn

    def _toward(self, shift: Array, turn: Array, speed: float, chunked: bool) -> Array:
        """While the goal is far the action does not change, so several steps go in one chunk."""
        push, spin = shift * _SHIFT_GAIN / _FULL_SHIFT, turn * _TURN_GAIN / _FULL_TURN
        push_over, spin_over = np.abs(push).max() / speed, np.abs(spin).max() / TOP_SPEED
        steps = int(np.clip((push_over - 1) / (_SHIFT_GAIN * _FOLLOWED), 1, _LONGEST_CHUNK))
        steps = steps if chunked else 1
        # An action that is held for longer must be gentler, or it overshoots.
        spin /= max(spin_over, 1.0, steps * _TURN_GAIN * _FOLLOWED * 1.3)
        return self._actions(np.concatenate([push / max(push_over, 1.0), spin]), steps)

    def _actions(self, motion: Array, steps: int) -> Array:
        actions = np.empty((steps, 7))
        actions[:, :6] = motion
        actions[:, 6] = [self._finger_action() for _ in range(steps)]
        return actions

    def _finger_action(self) -> float:
        """Only its sign counts: 1 closes by a notch, -1 opens by one, and 0 holds."""
        notches = round((self._set_point - self.opening) / _NOTCH)
        self._set_point -= _NOTCH * float(np.sign(notches))
        at_rest = 1.0 if self.opening == 0 else -1.0 if self.opening == hand.WIDEST else 0.0
        return float(np.sign(notches)) or at_rest
