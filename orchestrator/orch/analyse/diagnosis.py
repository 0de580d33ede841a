"""The one cause of a failed episode.

A policy that has made its mistake often sits still, or runs into something, until the episode ends.
So a mistake outranks whatever came after it.
"""

import numpy as np

from orch.analyse.causes import Cause, Finding
from orch.analyse.events import misses
from orch.analyse.holds import AT_DESTINATION_M, Ending, Hold
from orch.analyse.scene import Scene
from orch.analyse.signals import first, lengths, spans
from orch.analyse.story import MOVED_SHARE, Aim, Story

_PUSHING_EFFORT = 0.15  # of the action's range
_PUSHED_M = 0.05
_KNOCKED_DOWN_M = 0.05
_WRONG_JOINT_SHARE = 0.25
_EMPTY_OPENING_M = 0.002
_CLOSED_S = 0.75
_GOAL_KEPT_S = 0.5
_RECENT_S = 1.0
_GAINING_M, _GAINING_SHARE = 0.01, 0.02


def diagnose(story: Story, max_steps: int | None) -> Finding:
    if story.scene and story.focus and not story.focus.met:
        return _Physical(story, story.scene, story.focus).finding()
    last = story.signals.last
    out_of_steps = max_steps is not None and last >= max_steps
    return (
        _empty_gripper(story)
        or _stalled(story, "")
        or (out_of_steps and Finding(Cause.TIMEOUT, last, f"Used all of its {last} steps."))
        or Finding(Cause.UNEXPLAINED, last, f"Ended as a failure after {last} steps.")
    )


def _empty_gripper(story: Story) -> Finding | None:
    """From the fingers alone: each time that they closed, they met."""
    opening, settled = story.signals.opening, story.signals.steps_in(_CLOSED_S)
    attempts = [(start, end) for start, end in story.closings if end - start > settled]
    if opening is None or not attempts:
        return None
    if not all(opening[start + settled] < _EMPTY_OPENING_M for start, _ in attempts):
        return None
    evidence = f"The gripper closed {_times(len(attempts))}, with nothing between the fingers."
    return Finding(Cause.NO_GRASP, attempts[0][0], evidence)


def _stalled(story: Story, circumstance: str) -> Finding | None:
    if (start := story.final_stall) is None:
        return None
    evidence = f"Did not move for the last {story.signals.last - start} steps{circumstance}."
    return Finding(Cause.STALLED, start, evidence)


class _Physical:
    """Why `aim` is unmet, from poses and contacts."""

    def __init__(self, story: Story, scene: Scene, aim: Aim) -> None:
        self._story, self._scene, self._aim = story, scene, aim
        self._last, self._names = story.signals.last, scene.cast.names
        self._name = self._names[aim.body]
        self._recently = max(self._last - story.signals.steps_in(_RECENT_S), 0)

    def finding(self) -> Finding:
        aim = self._aim
        if found := self._undone() or self._wrong_object() or self._wrong_joint():
            return found
        if aim.joint is not None:
            return self._unturned(aim.joint)
        if not aim.holds:
            return self._never_held()
        return self._carried() if aim.lifted else self._never_lifted()

    def _undone(self) -> Finding | None:
        """It stood met with the robot clear of it, so this is more than a near miss."""
        cast, kept = self._scene.cast, self._story.signals.steps_in(_GOAL_KEPT_S)
        for aim in self._story.aims:
            alone = aim.goal.met & ~self._scene.touching(cast.robot, cast.only(aim.body))
            earned = [start for start, _ in spans(alone, kept) if start]
            if earned and not aim.met:
                step = spans(aim.goal.met)[-1][1]
                evidence = f"{aim.goal} was met by step {earned[0]}, and later undone."
                return Finding(Cause.GOAL_UNDONE, step, evidence)
        return None

    def _wrong_object(self) -> Finding | None:
        aims, holds = self._story.aims, self._story.holds
        others = [hold for hold in holds if all(hold.body != aim.body for aim in aims)]
        lifted = [hold for hold in others if hold.lift is not None]
        # After a miss, a policy often goes on to the plate and pinches that.
        missed = min(misses(self._story, self._scene), default=self._last)
        others = [hold for hold in others if hold.start < missed]
        for aim in aims:
            if aim.met or aim.joint is not None or aim.lifted:
                continue
            if wrong := lifted or (others if aim.reached is None else []):
                verb, other = "Picked up" if lifted else "Grasped", self._names[wrong[0].body]
                evidence = f"{verb} {other} instead of {self._names[aim.body]}."
                return Finding(Cause.WRONG_OBJECT, wrong[0].start, evidence)
        return None

    def _wrong_joint(self) -> Finding | None:
        scene, meant = self._scene, self._aim.joint
        if meant is None or scene.turned(meant).max() > _WRONG_JOINT_SHARE:
            return None
        for joint in set(range(len(scene.cast.joints))) - {aim.joint for aim in self._story.aims}:
            if (step := first(scene.turned(joint) > _WRONG_JOINT_SHARE)) is not None:
                evidence = f"Moved {scene.cast.joints[joint].body} instead of {self._name}."
                return Finding(Cause.WRONG_OBJECT, step, evidence)
        return None

    def _unturned(self, joint: int) -> Finding:
        turned, touched = self._scene.turned(joint), self._aim.touched
        if turned[-1] - turned[self._recently] > _GAINING_SHARE:
            return self._timeout(f"moving {self._name}")
        if turned.max() > MOVED_SHARE:
            evidence = (
                f"Moved {self._name} through {turned.max():.0%} of its range, and no further."
            )
            return Finding(Cause.PARTLY_ACTUATED, int(turned.argmax()), evidence)
        if touched is None:
            evidence = f"Never touched {self._name}."
            untouched = Finding(Cause.NOT_ACTUATED, self._last, evidence)
            return untouched if self._tried_fixture() else self._not_begun() or untouched
        evidence = f"Touched {self._name}, but did not move it."
        return Finding(Cause.NOT_ACTUATED, self._aim.reached or 0, evidence)

    def _tried_fixture(self) -> bool:
        """It touched some other part of the cabinet or stove, and did not get stuck there."""
        cast = self._scene.cast
        parts = cast.objects == cast.objects[self._aim.body]
        return bool(self._scene.touching(cast.robot, parts).any()) and not self._blocked()

    def _never_held(self) -> Finding:
        if found := self._knocked_down() or self._pushed() or self._closed_on_nothing():
            return found
        reach = self._scene.reach(self._aim.body)
        evidence = f"Never grasped {self._name}; the hand came within {_cm(reach.min())} of it."
        return self._not_begun() or Finding(Cause.NO_GRASP, int(reach.argmin()), evidence)

    def _knocked_down(self) -> Finding | None:
        height = self._scene.height(self._aim.body)
        step = first(height < -_KNOCKED_DOWN_M)
        if step is None or self._aim.reached is None or step < self._aim.reached:
            return None
        evidence = f"Knocked {self._name} down by {_cm(-height.min())} without grasping it."
        return Finding(Cause.COLLISION, step, evidence)

    def _pushed(self) -> Finding | None:
        miss = self._scene.miss(self._aim.body, self._aim.goal)
        if miss is None or miss[0] - miss[-1] < max(_PUSHED_M, miss[0] / 3):
            return None
        if miss[self._recently] - miss[-1] > _GAINING_M:
            return self._timeout(f"pushing {self._name}")
        evidence = f"Pushed {self._name}{self._how_far(self._last)}."
        return Finding(Cause.MISSED_TARGET, self._aim.touched or self._last, evidence)

    def _closed_on_nothing(self) -> Finding | None:
        reach, others = self._scene.reach(self._aim.body), self._story.aims
        begun = max((first(aim.goal.met) or 0 for aim in others if aim.met), default=0)
        over = self._scene.over(self._scene.cast.only(self._aim.body))
        # An earlier miss elsewhere belongs to a part of the task that was then done.
        steps = [step for step in misses(self._story, self._scene) if step >= begun or over[step]]
        if not steps:
            return None
        best = min(steps, key=lambda step: reach[step])
        evidence = (
            f"Closed on nothing {_times(len(steps))}, at best {_cm(reach[best])} from {self._name}."
        )
        return Finding(Cause.NO_GRASP, steps[0], evidence)

    def _not_begun(self) -> Finding | None:
        reach = self._scene.reach(self._aim.body)
        if found := self._blocked():
            return found
        if reach.argmin() == self._last and reach[self._recently] - reach[-1] > _GAINING_M:
            return self._timeout(f"on its way to {self._name}")
        done = [aim.goal for aim in self._story.aims if aim.met and not aim.goal.met[0]]
        if done and self._aim.reached is None:
            evidence = f"Met {done[0]}, but never reached {self._name}."
            return Finding(Cause.PART_SKIPPED, spans(done[0].met)[-1][0], evidence)
        return _stalled(self._story, f", before taking hold of {self._name}")

    def _never_lifted(self) -> Finding:
        holds, body = self._aim.holds, self._aim.body
        if found := self._pushed() or self._knocked_down():
            return found
        if holds[0].start >= self._recently:
            return self._timeout(f"grasping {self._name}")
        if not self._tried_to_lift(holds[0]) and (found := self._stalled_holding()):
            return found
        rise = max(self._scene.height(body)[hold.start : hold.end + 1].max() for hold in holds)
        evidence = f"Grasped {self._name} {_times(len(holds))}, but raised it only {_cm(rise)}."
        return Finding(Cause.GRASP_NO_LIFT, holds[0].start, evidence)

    def _carried(self) -> Finding:
        holds = self._aim.holds
        carries = [hold for hold in holds if hold.lift is not None]
        final = carries[-1]
        if final.ending is Ending.RELEASE or self._is_at_destination(final):
            return self._misplaced(final)
        lost = [hold for hold in carries if hold.ending in (Ending.DROP, Ending.SLIP)]
        if lost and lost[0] is not holds[-1]:
            again = holds[holds.index(lost[0]) + 1].start
            evidence = f"{self._loss(lost[0])}, and grasped it again at step {again}."
            return Finding(Cause.RE_GRASP, lost[0].end, evidence)
        if lost:
            evidence = f"{self._loss(final)}, and never grasped it again."
            return Finding(Cause.DROP_NO_RECOVER, final.end, evidence)
        return self._blocked() or self._stalled_holding() or self._timeout(f"carrying {self._name}")

    def _tried_to_lift(self, hold: Hold) -> bool:
        efforts = self._story.signals.efforts
        if hold.ending is not Ending.HELD or efforts is None:
            return True
        return bool(abs(efforts[hold.start :, :3]).max(axis=1).mean() > _PUSHING_EFFORT / 10)

    def _stalled_holding(self) -> Finding | None:
        return _stalled(self._story, f", holding {self._name}")

    def _is_at_destination(self, hold: Hold) -> bool:
        """Brought there, rather than dropped there or still on its way down."""
        miss = self._scene.miss(hold.body, self._aim.goal)
        if miss is None or miss[hold.end] >= AT_DESTINATION_M or hold.ending is Ending.DROP:
            return False
        path = self._scene.positions[self._recently :, hold.body]
        return hold.ending is Ending.SLIP or bool(lengths(path[-1] - path[0]) < 2 * _GAINING_M)

    def _misplaced(self, hold: Hold) -> Finding:
        if hold.ending is Ending.HELD:
            evidence = f"Held {self._name}{self._how_far(self._last)}, and never met the goal."
            cast = self._scene.cast
            resting = self._scene.touching(cast.only(hold.body), ~cast.robot)
            step = first(resting, hold.lift or 0) or self._story.final_stall or self._last
            return Finding(Cause.MISSED_TARGET, step, evidence)
        evidence = f"Put {self._name} down{self._how_far(self._last)}."
        return Finding(Cause.MISSED_TARGET, hold.end, evidence)

    def _blocked(self) -> Finding | None:
        """Still, although told to move, and pressing on something that it is not carrying."""
        start, efforts = self._story.final_stall, self._story.signals.efforts
        if start is None or efforts is None or not self._story.signals.conventions.hand_delta:
            return None
        moving = self._scene.cast.robot.copy()
        moving[[hold.body for hold in self._story.holds if hold.ending is Ending.HELD]] = True
        obstacles = self._scene.touched_by(moving, since=self._recently)
        if not obstacles or np.median(lengths(efforts[start:, :3])) < _PUSHING_EFFORT:
            return None
        evidence = (
            f"Pushed against {self._names[obstacles[0]]} for the last {self._last - start} steps."
        )
        return Finding(Cause.COLLISION, start, evidence)

    def _timeout(self, doing: str) -> Finding:
        return Finding(Cause.TIMEOUT, self._last, f"Ran out of steps while still {doing}.")

    def _loss(self, hold: Hold) -> str:
        if hold.ending is Ending.SLIP:
            return f"Lost its grip on {self._name}"
        how = "Opened the gripper and dropped" if hold.opened else "Lost its grip and dropped"
        return f"{how} {self._name} by {_cm(hold.fall_m)}"

    def _how_far(self, instant: int) -> str:
        goal = self._aim.goal
        if (miss := self._scene.miss(self._aim.body, goal)) is None:
            return f" before {goal} was met"
        return f" {_cm(miss[instant])} from the middle of {goal.arguments[1]}"


def _cm(metres: float) -> str:
    return f"{100 * max(metres, 0.0):.1f} cm"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
