"""Finds the signs of a faulty set-up in one episode."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from orch.analyse.faults import Fault, has_true_text
from orch.analyse.scene import Scene
from orch.analyse.signals import Mask, Signals, as_array, first, lengths, spans
from orch.analyse.story import Story
from orch_common.values import Vector

_FEWEST_STEPS = 10
_AT_LIMIT = 0.999
_SATURATED_SHARE = 0.5
_NEAR_ZERO = 0.08  # of the range; trained policies peak above 0.4
_FEWEST_FROZEN, _FROZEN_SHARE = 3, 0.25
_VISIBLE_MOVE_M = 0.005
_SETTLING_S, _UNSETTLED_M = 0.25, 0.01
_DIP_M = 0.04
_SHUT_S = 0.6


def harness_faults(story: Story) -> list[Fault]:
    faults = list(_frame_faults(story.signals))
    telling = story.signals.last >= _FEWEST_STEPS and has_true_text(story.signals.row)
    # A hand that never gets where it means to go says nothing about its gripper.
    if telling and (fault := _scale_fault(story.signals) or _gripper_fault(story)):
        faults.append(fault)
    if _starts_badly(story):
        faults.append(Fault.BAD_START)
    return list(dict.fromkeys(faults))


def _scale_fault(signals: Signals) -> Fault | None:
    if (efforts := signals.efforts) is None:
        return None
    if not signals.conventions.hand_delta:
        # In other action spaces, both the limits and zero can be the right thing to ask for.
        beyond = (abs(efforts) > 2 - _AT_LIMIT).any(axis=1)
        return Fault.SATURATED_ACTIONS if beyond.mean() > _SATURATED_SHARE else None
    sizes = abs(efforts[:, :3])
    if sizes.max() < _NEAR_ZERO:
        return Fault.NEAR_ZERO_ACTIONS
    moving = sizes[sizes.max(axis=1) >= _NEAR_ZERO]
    saturated = len(moving) >= _FEWEST_STEPS and (moving >= _AT_LIMIT).mean() > _SATURATED_SHARE
    return Fault.SATURATED_ACTIONS if saturated else None


def _gripper_fault(story: Story) -> Fault | None:
    """Pushing needs no grasp, so a success never counts."""
    closed = story.signals.closed
    if closed is None or story.signals.row.get("success") or story.signals.efforts is None:
        return None
    if story.scene is None:
        return _gripper_fault_by_commands(story, closed)
    if story.aims and all(aim.joint is not None or aim.met for aim in story.aims):
        return None
    return _gripper_fault_at_objects(story, story.scene, closed)


def _gripper_fault_at_objects(story: Story, scene: Scene, closed: Mask) -> Fault | None:
    at_object = scene.touching(scene.cast.robot, scene.cast.movable) | scene.over(
        scene.cast.movable
    )
    if not at_object.any():
        return None
    if not story.closings:
        return Fault.CONSTANT_GRIPPER if _dipped(scene.hand[:, 2], at_object) else None
    # A shorter command only narrows the fingers, as for a tight spot.
    start, end = story.closings[0]
    if start > story.signals.steps_in(_SETTLING_S) or end - start < story.signals.steps_in(_SHUT_S):
        return None
    if (opens := first(~closed, start)) is None:
        return Fault.CONSTANT_GRIPPER
    # Some policies do travel closed, but their next closing is then a grasp.
    next_end = spans(closed)[:2][-1][1]
    lifted = any(hold.lift is not None and hold.start < next_end for hold in story.holds)
    return Fault.INVERTED_GRIPPER if at_object[opens] and not lifted else None


def _dipped(heights: Vector, at_object: Mask) -> bool:
    """Down to an object and up again, as a policy goes that believes that it has grasped."""
    before, after = np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
    return bool((np.minimum(before, after) - heights)[at_object].max() > _DIP_M)


def _gripper_fault_by_commands(story: Story, closed: Mask) -> Fault | None:
    states = story.signals.panda_states
    if states is None or not story.signals.conventions.hand_delta:
        return None
    if closed.all():
        return Fault.CONSTANT_GRIPPER
    opens = first(~closed) or 0
    descended = states[0, 2] - states[opens, 2] > 2 * _DIP_M
    return Fault.INVERTED_GRIPPER if descended else None


def _frame_faults(signals: Signals) -> Iterator[Fault]:
    if (column := signals.by_step("frames")) is None:
        return
    frames, steps = column.flatten(), as_array(pc.list_parent_indices(column))
    cameras, checksums, blank = (as_array(frames.field(n)) for n in ("camera", "checksum", "blank"))
    for camera in dict.fromkeys(cameras):
        own = cameras == camera
        if blank[own].mean() >= _FROZEN_SHARE:
            yield Fault.BLANK_FRAMES
        elif _is_frozen(signals, steps[own], np.diff(checksums[own]) == 0):
            yield Fault.FROZEN_FRAMES


def _is_frozen(signals: Signals, steps: NDArray[np.int64], repeated: Mask) -> bool:
    if (states := signals.panda_states) is not None:
        moved = lengths(np.diff(states[steps, :3], axis=0)) > _VISIBLE_MOVE_M
        return bool(repeated[moved].sum() >= max(_FEWEST_FROZEN, _FROZEN_SHARE * moved.sum()))
    # Nobody knows what change of this state is large enough to see, so ask for more.
    if (states := signals.states) is None or not repeated.all():
        return False
    return bool((abs(np.diff(states[steps], axis=0)) > 0).any(axis=1).sum() >= _FEWEST_STEPS)


def _starts_badly(story: Story) -> bool:
    goals, scene = story.signals.goals, story.scene
    if goals and all(goal.met[0] for goal in goals):
        return True
    if scene is None:
        return False
    early = min(story.signals.steps_in(_SETTLING_S), story.signals.last)
    touched = first(scene.touching(scene.cast.robot, scene.cast.movable))
    until = early if touched is None else min(early, touched)
    moved = lengths(scene.positions[until] - scene.positions[0])[scene.cast.movable]
    return bool((~(moved <= _UNSETTLED_M)).any())
