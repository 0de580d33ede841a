"""Carries out grounded steps, one skill each."""

from collections.abc import Sequence

import numpy as np

from orch_scripted.faults import Fault, Faults
from orch_scripted.language.entities import Entity
from orch_scripted.language.grounding import Step
from orch_scripted.language.lexicon import Relation, Verb
from orch_scripted.planning.spots import Destination, Spots, beside, spots
from orch_scripted.poses import compass
from orch_scripted.skills.arm import Arm, Skill
from orch_scripted.skills.carry import Carrier
from orch_scripted.skills.mechanisms import drive
from orch_scripted.skills.push import push

_KNOB_ON = 0.35  # of its range
_OPEN_ENOUGH = 0.55  # of its range, to put something in
_MISS = 0.05  # between a misplaced item and its destination


def perform(arm: Arm, steps: Sequence[Step], faults: Faults) -> Skill[None]:
    for number, step in enumerate(steps):
        if step.destination and step.relation:
            later = [(each.relation, each.destination) for each in steps[number + 1 :]]
            shared = (step.relation, step.destination) in later
            yield from _move(
                arm, step, Destination(step.relation, step.destination, shared), faults
            )
        elif step.verb is Verb.PICK:
            yield from Carrier(arm, step.target.item, faults).lift()
        else:
            yield from _operate(arm, step.verb, step.target)


def _operate(arm: Arm, verb: Verb, entity: Entity) -> Skill[None]:
    if joint := entity.joint:
        goals = {Verb.OPEN: joint.wide, Verb.TURN_ON: _KNOB_ON * joint.wide}
        yield from drive(arm, joint, goals.get(verb, joint.shut), pushing=verb is Verb.CLOSE)


def _move(arm: Arm, step: Step, destination: Destination, faults: Faults) -> Skill[None]:
    world, item = arm.world, step.target.item
    joint = destination.entity.joint
    inside = joint is not None and step.relation is Relation.IN
    if joint and inside and world.joint_value(joint) / joint.wide < _OPEN_ENOUGH:
        yield from _operate(arm, Verb.OPEN, destination.entity)
    misplaces = faults.is_due(Fault.MISPLACES)

    def where() -> Spots:
        if misplaces:
            return beside(world, item, world.outline(destination.entity.item), compass(8), _MISS)
        return spots(world, item, destination)

    if step.verb is Verb.PUSH and destination.relation not in (Relation.ON, Relation.IN):
        choices = where()
        ways = np.linalg.norm(choices.pose.position - world.pose_of(item).position, axis=1)
        moved = yield from push(arm, item, choices.pose.position[ways.argmin()])
    else:
        moved = yield from Carrier(arm, item, faults).move(where)
    if moved:
        faults.fires(Fault.MISPLACES)
