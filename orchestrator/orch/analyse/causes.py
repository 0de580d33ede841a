"""The causes that `terminal_failure` can name."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    NO_GRASP = "no_grasp"
    WRONG_OBJECT = "wrong_object"
    GRASP_NO_LIFT = "grasp_no_lift"
    DROP_NO_RECOVER = "drop_no_recover"
    RE_GRASP = "re_grasp"
    MISSED_TARGET = "missed_target"
    NOT_ACTUATED = "not_actuated"
    PARTLY_ACTUATED = "partly_actuated"
    PART_SKIPPED = "part_skipped"
    GOAL_UNDONE = "goal_undone"
    COLLISION = "collision"
    STALLED = "stalled"
    TIMEOUT = "timeout"
    UNEXPLAINED = "unexplained"


MEANINGS: dict[str, str] = {
    Cause.NO_GRASP: "never got hold of the object",
    Cause.WRONG_OBJECT: "picked up or moved something else",
    Cause.GRASP_NO_LIFT: "held the object but never raised it",
    Cause.DROP_NO_RECOVER: "dropped the object and did not pick it up again",
    Cause.RE_GRASP: "lost the object, picked it up again, and did not finish",
    Cause.MISSED_TARGET: "brought the right object to the wrong place",
    Cause.NOT_ACTUATED: "never moved the drawer, door or knob",
    Cause.PARTLY_ACTUATED: "moved the drawer, door or knob, but not far enough",
    Cause.PART_SKIPPED: "did one part of the task and never began another",
    Cause.GOAL_UNDONE: "met a goal and then undid it",
    Cause.COLLISION: "got stuck against something, or knocked the object away",
    Cause.STALLED: "stopped moving with no mistake before that",
    Cause.TIMEOUT: "ran out of steps with no mistake found",
    Cause.UNEXPLAINED: "failed for a reason that the stored signals do not show",
}


class Finding(NamedTuple):
    cause: Cause
    step: int
    # One sentence.
    evidence: str
