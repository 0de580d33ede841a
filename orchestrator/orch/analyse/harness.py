"""Signs that the set-up around a policy is wrong, so that its score says nothing about it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from enum import StrEnum
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from orch.analyse.scene import Scene
from orch.analyse.signals import Mask, Signals, as_array, first, lengths, spans
from orch.analyse.story import Story
from orch.plan.episodes import TRUE_TEXT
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
_FEWEST_TO_WARN = 3


class Fault(StrEnum):
    SATURATED_ACTIONS = "saturated_actions"
    NEAR_ZERO_ACTIONS = "near_zero_actions"
    INVERTED_GRIPPER = "inverted_gripper"
    CONSTANT_GRIPPER = "constant_gripper"
    BLANK_FRAMES = "blank_frames"
    FROZEN_FRAMES = "frozen_frames"
    BAD_START = "bad_start"


ADVICE: dict[str, str] = {
    Fault.SATURATED_ACTIONS: "Most actions are at or past their limits. Check that they are "
    "un-normalised once, with the statistics of this robot's dataset.",
    Fault.NEAR_ZERO_ACTIONS: "The actions are too small to move the hand. Check their "
    "un-normalisation, and that they are shares of the range rather than metres.",
    Fault.INVERTED_GRIPPER: "The gripper closes at the start and opens at the object. Check the "
    "sign of the action's last element.",
    Fault.CONSTANT_GRIPPER: "The gripper's command never changes sides. Check that it is mapped "
    "onto the whole range, such as from 0 and 1 to -1 and 1.",
    Fault.BLANK_FRAMES: "A camera's frames are of one colour. Run `orch doctor` to check OpenGL.",
    Fault.FROZEN_FRAMES: "A camera's frames stay the same while the robot moves. Check the camera, "
    "or run `orch doctor`.",
    Fault.BAD_START: "The episode starts with its goal met, or with an object falling. Check the "
    "initial states, and run `orch doctor` to check the MuJoCo version.",
}
# These do not depend on the policy, so one episode is proof enough.
_OF_THE_WORLD = (Fault.BLANK_FRAMES, Fault.FROZEN_FRAMES, Fault.BAD_START)


def harness_faults(story: Story) -> list[Fault]:
    faults = list(_frame_faults(story.signals))
    telling = story.signals.last >= _FEWEST_STEPS and has_true_text(story.signals.row)
    # A hand that never gets where it means to go says nothing about its gripper.
    if telling and (fault := _scale_fault(story.signals) or _gripper_fault(story)):
        faults.append(fault)
    if _starts_badly(story):
        faults.append(Fault.BAD_START)
    return list(dict.fromkeys(faults))


def has_true_text(row: Mapping[str, Any]) -> bool:
    """Given a blank or misheard instruction, a sound policy may well do nothing."""
    return row.get("condition") in (TRUE_TEXT, None)


def is_systematic(fault: str, flagged: int, episodes: int) -> bool:
    """A weak policy can look like an action fault now and then, but not in most episodes."""
    return fault in _OF_THE_WORLD or (flagged >= _FEWEST_TO_WARN and 2 * flagged >= episodes)


def warning(policy: str, fault: str, flagged: int, episodes: int) -> str:
    return f"{fault} in {flagged:,} of {episodes:,} episodes of {policy}. {ADVICE.get(fault, '')}"


class FaultWatch:
    """Warns once about each fault of each policy, as soon as labelled rows bear it out."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._episodes: Counter[str] = Counter()
        self._flagged: dict[str, Counter[str]] = defaultdict(Counter)
        self._warned: set[tuple[str, str]] = set()

    def see(self, row: Mapping[str, Any]) -> None:
        policy = row["policy"]
        self._episodes[policy] += 1
        for fault in row.get("harness_faults") or ():
            self._flagged[policy][fault] += 1
            counts = self._flagged[policy][fault], self._episodes[policy]
            if (policy, fault) not in self._warned and is_systematic(fault, *counts):
                self._warned.add((policy, fault))
                self._say(f"Warning, the set-up may be at fault: {warning(policy, fault, *counts)}")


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
