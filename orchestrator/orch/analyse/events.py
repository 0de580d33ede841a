"""The things that happened in an episode, in order."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from orch.analyse.holds import Ending
from orch.analyse.scene import Scene
from orch.analyse.signals import first, spans
from orch.analyse.story import MOVED_SHARE, Story

KNOCK_M = 0.03
# The fingers need this long to meet, so a shorter command is no attempt at a grasp.
_CLOSING_S = 0.3
_GRASPING_S = 1.5  # whatever is caught later than this was caught by accident
_SAME_COLLISION_S = 1.0
_GOAL_FLICKER_S = 0.25
_MAX_EVENTS = 200


class Kind(StrEnum):
    REACH = "reach"
    MISS = "miss"  # the gripper closed on nothing
    GRASP = "grasp"
    RE_GRASP = "re_grasp"
    LIFT = "lift"
    SLIP = "slip"
    DROP = "drop"
    RELEASE = "release"
    ACTUATE = "actuate"  # a drawer, door or knob began to move
    COLLISION = "collision"
    STALL = "stall"
    GOAL_MET = "goal_met"
    GOAL_UNDONE = "goal_undone"
    # Only commands, for a source without object data.
    CLOSE = "close"
    OPEN = "open"


class Event(NamedTuple):
    step: int
    kind: Kind
    # A body or a goal; empty for the robot itself.
    subject: str = ""


def find_events(story: Story) -> list[Event]:
    scene = story.scene
    events = [
        *(_scene_events(story, scene) if scene else _commands(story)),
        *(Event(start, Kind.STALL) for start, _ in story.stalls),
        *_goal_events(story),
    ]
    return sorted(dict.fromkeys(events), key=lambda event: event.step)[:_MAX_EVENTS]


def misses(story: Story, scene: Scene) -> list[int]:
    """The steps at which the gripper began to close and then held nothing."""
    if all(aim.joint is not None for aim in story.aims):
        return []
    cast, shortest = scene.cast, story.signals.steps_in(_CLOSING_S)
    longest = story.signals.steps_in(_GRASPING_S)
    working = scene.touching(cast.robot, cast.named(*(joint.body for joint in cast.joints)))
    return [
        start
        for start, end in story.closings
        if end - start >= shortest
        and not working[start:end].any()
        and not any(h.start < min(end, start + longest) and h.end > start for h in story.holds)
    ]


def _scene_events(story: Story, scene: Scene) -> Iterator[Event]:
    names = scene.cast.names
    for aim in story.aims:
        if aim.reached is not None:
            yield Event(aim.reached, Kind.REACH, names[aim.body])
    yield from (Event(step, Kind.MISS) for step in misses(story, scene))
    yield from _hold_events(story, names)
    for index, joint in enumerate(scene.cast.joints):
        if (step := first(scene.turned(index) > MOVED_SHARE)) is not None:
            yield Event(step, Kind.ACTUATE, joint.body)
    yield from _collisions(story, scene)


def _hold_events(story: Story, names: list[str]) -> Iterator[Event]:
    lifted = set()
    for hold in story.holds:
        name = names[hold.body]
        yield Event(hold.start, Kind.RE_GRASP if name in lifted else Kind.GRASP, name)
        if hold.lift is not None:
            lifted.add(name)
            yield Event(hold.lift, Kind.LIFT, name)
        if hold.ending is not Ending.HELD:
            yield Event(hold.end, Kind(hold.ending), name)


def _collisions(story: Story, scene: Scene) -> Iterator[Event]:
    """The arm or palm hit something, or an object that was never held was knocked aside."""
    cast = scene.cast
    meant = {aim.body for aim in story.aims} | {hold.body for hold in story.holds}
    limbs, gap = cast.robot & ~cast.named("left_finger", "right_finger"), _SAME_COLLISION_S
    for body in set(scene.touched_by(cast.robot)) - meant - set(cast.robot.nonzero()[0]):
        hit = scene.touching(limbs, cast.only(body))
        steps = [start for start, _ in spans(hit, 2, story.signals.steps_in(gap)) if start]
        if not steps and cast.movable[body] and (moved := first(scene.travel(body) > KNOCK_M)):
            steps = [moved]
        yield from (Event(step, Kind.COLLISION, cast.names[body]) for step in steps)


def _commands(story: Story) -> Iterator[Event]:
    for start, end in story.closings:
        yield Event(start, Kind.CLOSE)
        if end <= story.signals.last:
            yield Event(end, Kind.OPEN)


def _goal_events(story: Story) -> Iterator[Event]:
    for goal in story.signals.goals:
        for start, end in spans(goal.met, gap=story.signals.steps_in(_GOAL_FLICKER_S)):
            if start:
                yield Event(start, Kind.GOAL_MET, str(goal))
            if end <= story.signals.last:
                yield Event(end, Kind.GOAL_UNDONE, str(goal))
