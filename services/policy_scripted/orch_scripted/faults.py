"""Mistakes made on purpose, so that an analysis can be checked against a known cause."""

import dataclasses
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from orch_scripted.language.entities import Entity
from orch_scripted.language.grounding import Step
from orch_scripted.poses import Array, length

_FREEZES_AT = (8, 30)  # the range of steps, all before any task can be done
_SATURATED, _NEAR_ZERO = 50.0, 0.002  # wrong scales, as from bad un-normalisation


class Fault(StrEnum):
    WRONG_OBJECT = "wrong_object"
    CLOSES_EARLY = "closes_early"
    DROPS = "drops"
    DROPS_AND_RECOVERS = "drops_and_recovers"
    MISPLACES = "misplaces"
    FREEZES = "freezes"
    SATURATED = "saturated"
    NEAR_ZERO = "near_zero"
    INVERTED_GRIPPER = "inverted_gripper"
    CONSTANT_GRIPPER = "constant_gripper"


class Faults:
    """One episode's fault, if it has one."""

    def __init__(self, fault: Fault | None, random: np.random.Generator) -> None:
        self.planned = fault
        self.fired = False
        self._steps_to_freeze = int(random.integers(*_FREEZES_AT))

    def is_due(self, fault: Fault) -> bool:
        return self.planned is fault and not self.fired

    def fires(self, fault: Fault) -> bool:
        """True once, and only for the planned fault."""
        due = self.is_due(fault)
        self.fired |= due
        return due

    def confused(self, steps: Sequence[Step], entities: Sequence[Entity]) -> list[Step]:
        """The steps, with the first thing to move mistaken for its nearest neighbour."""
        named = [
            entity.item for step in steps for entity in (step.target, step.destination) if entity
        ]
        meant = next((step.target for step in steps if step.target.movable), None)
        others = [each for each in entities if each.movable and each.item not in named]
        if meant is None or not others or not self.fires(Fault.WRONG_OBJECT):
            return list(steps)
        other = min(others, key=lambda each: float(length(each.box.centre - meant.box.centre)[0]))
        return [dataclasses.replace(s, target=other) if s.target is meant else s for s in steps]

    def freezes_after(self, steps: int) -> bool:
        return steps >= self._steps_to_freeze and self.fires(Fault.FREEZES)

    def distort(self, actions: Array) -> None:
        """The faults of a harness, which spoil every action."""
        match self.planned:
            case Fault.SATURATED:
                actions[:, :6] = np.clip(actions[:, :6] * _SATURATED, -1, 1)
            case Fault.NEAR_ZERO:
                actions[:, :6] *= _NEAR_ZERO
            case Fault.INVERTED_GRIPPER:
                actions[:, 6] *= -1
            case Fault.CONSTANT_GRIPPER:
                actions[:, 6] = -1
            case _:
                return
        self.fired = True
