"""What the signals of one episode add up to: the tasks in it, its holds and its stalls."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orch.analyse.holds import Hold, find_holds
from orch.analyse.scene import REACH_M, Scene
from orch.analyse.signals import Goal, Mask, Signals, first, lengths, spans

# A drawer or knob has been moved once it has gone this share of its range.
MOVED_SHARE = 0.05
_STALL_S = 2.0
_STILL_S, _STILL_M = 0.5, 0.003
_STILL_SHARE = 1e-4  # of each number's range, where its unit is unknown
_FEWEST_STILL_STEPS = 5
# Turns the Panda's state into metres moved by its fingertips.
_PANDA_LEVERS = np.array([1, 1, 1, 0.05, 0.05, 0.05, 1, 1])


@dataclass(frozen=True)
class Aim:
    """A goal, with the body that has to be carried or the joint that has to be moved for it."""

    goal: Goal
    body: int
    joint: int | None
    holds: list[Hold]
    # The first instant with the hand at the body, and the last with the robot touching it.
    reached: int | None
    touched: int | None

    @property
    def met(self) -> bool:
        return bool(self.goal.met[-1])

    @property
    def lifted(self) -> bool:
        return any(hold.lift is not None for hold in self.holds)


class Story:
    def __init__(self, signals: Signals) -> None:
        self.signals = signals
        self.scene = Scene.of(signals)
        self.holds = find_holds(signals, self.scene) if self.scene else []
        aims = (self._aim(goal, self.scene) for goal in signals.goals if self.scene)
        self.aims = [aim for aim in aims if aim]

    @cached_property
    def focus(self) -> Aim | None:
        """Of the goals that are unmet at the end, the one that the robot last worked on."""
        aims = [aim for aim in self.aims if not aim.met] or self.aims
        return max(aims, key=lambda aim: (bool(aim.holds), aim.touched or -1), default=None)

    @cached_property
    def closings(self) -> list[tuple[int, int]]:
        return [] if self.signals.grip is None else spans(self.signals.grip > 0)

    @cached_property
    def stalls(self) -> list[tuple[int, int]]:
        """The first and last instant of each."""
        last = self.signals.last
        window = min(self.signals.steps_in(_STILL_S), last)
        if last < _FEWEST_STILL_STEPS or (still := self._still(window)) is None:
            return []
        shortest = min(self.signals.steps_in(_STALL_S), last) - window + 1
        return [(start, end - 1 + window) for start, end in spans(still, shortest)]

    @property
    def final_stall(self) -> int | None:
        """The instant after which nothing moves."""
        return next((start for start, end in self.stalls if end == self.signals.last), None)

    def _still(self, window: int) -> Mask | None:
        if (states := self.signals.panda_states) is not None:
            return lengths((states[window:] - states[:-window]) * _PANDA_LEVERS) < _STILL_M
        if (states := self.signals.states) is None:
            return None
        extent = np.fmax.reduce(states) - np.fmin.reduce(states)
        steady = (abs(np.diff(states, axis=0)) <= _STILL_SHARE * extent).all(axis=1)
        moves = np.concatenate([[0], np.cumsum(~steady)])
        still: Mask = moves[window:] == moves[:-window]
        return still

    def _aim(self, goal: Goal, scene: Scene) -> Aim | None:
        cast, joint = scene.cast, None
        if not goal.arguments or (body := cast.carrier(goal.arguments[0])) is None:
            return None
        if len(goal.arguments) == 1 and (joints := cast.joints_of(body)):
            joint = max(joints, key=lambda each: scene.turned(each).max())
            body = cast.index.get(cast.joints[joint].body, body)
        elif not cast.movable[body]:
            return None
        touching = scene.touching(cast.robot, cast.only(body))
        near = touching if joint is not None else touching | (scene.reach(body) < REACH_M)
        touched = int(np.flatnonzero(touching)[-1]) if touching.any() else None
        holds = [hold for hold in self.holds if hold.body == body]
        return Aim(goal, body, joint, holds, first(near), touched)
