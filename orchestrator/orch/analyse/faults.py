"""Faults of the set-up around a policy, which leave its score meaningless, and when to warn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any

from orch.plan.episodes import TRUE_TEXT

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


def has_true_text(row: Mapping[str, Any]) -> bool:
    """Given a blank or misheard instruction, a sound policy may well do nothing."""
    return row.get("condition") in (TRUE_TEXT, None)


def is_systematic(fault: str, flagged: int, episodes: int) -> bool:
    """A weak policy can look like an action fault now and then, but not in most episodes."""
    return fault in _OF_THE_WORLD or (flagged >= _FEWEST_TO_WARN and 2 * flagged >= episodes)


def warning(policy: str, fault: str, flagged: int, episodes: int) -> str:
    return f"{fault} in {flagged:,} of {episodes:,} episodes of {policy}. {ADVICE.get(fault, '')}"


class FaultWatch:
    """Warns once about each fault of each policy, as soon as labelled rows bear it out.

    In `blind` trials a warning gives no name or count, which would tell whose trial it follows.
    """

    def __init__(self, say: Callable[[str], None], blind: bool = False) -> None:
        self._say, self._blind = say, blind
        self._episodes: Counter[str] = Counter()
        self._flagged: dict[str, Counter[str]] = defaultdict(Counter)
        self._warned: set[tuple[str | None, str]] = set()

    def see(self, row: Mapping[str, Any]) -> None:
        if not has_true_text(row):
            return
        policy = row["policy"]
        self._episodes[policy] += 1
        for fault in row.get("harness_faults") or ():
            self._flagged[policy][fault] += 1
            counts = self._flagged[policy][fault], self._episodes[policy]
            subject = None if self._blind else policy, fault
            if subject not in self._warned and is_systematic(fault, *counts):
                self._warned.add(subject)
                anonymous = f"{fault}. {ADVICE.get(fault, '')}"
                said = anonymous if self._blind else warning(policy, fault, *counts)
                self._say(f"Warning, the set-up may be at fault: {said}")
