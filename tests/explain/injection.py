"""Faults of a simulator, laid over a real one, and what each injected fault should be called."""

import dataclasses
import json
from contextlib import closing

import numpy as np

from orch_common import panda
from orch_common.interfaces import Policy, Sim, SimEpisode
from orch_common.v1 import policy_pb2, sim_pb2
from orch_common.values import Image

CAMERA = panda.AGENTVIEW
# By the scripted policy's name for each.
POLICY_FAULTS = {
    "wrong_object": "wrong_object",
    "closes_early": "no_grasp",
    "drops": "drop_no_recover",
    "drops_and_recovers": "re_grasp",
    "misplaces": "missed_target",
    "freezes": "stalled",
    "saturated": "saturated_actions",
    "near_zero": "near_zero_actions",
    "inverted_gripper": "inverted_gripper",
    "constant_gripper": "constant_gripper",
}


def fired(episode):
    """The fault that the scripted policy says that it made, if any."""
    debugs = map(json.loads, episode.steps["debug_json"].drop_null().to_pylist())
    return next((debug["fault_fired"] for debug in debugs if "fault_fired" in debug), None)


def label_of(row):
    """A harness fault outranks a cause. A success that recovered from a drop is a re-grasp."""
    kinds = {event["kind"] for event in row["events"]}
    recovered = "re_grasp" if {"drop", "re_grasp"} <= kinds else "clean"
    return "+".join(row["harness_faults"]) or row["terminal_failure"] or recovered


class Watching(Policy):
    """Asks for a camera, and otherwise is `policy`."""

    def __init__(self, policy):
        self.policy = policy

    def describe(self):
        description = policy_pb2.PolicyDescription(cameras=[CAMERA])
        description.MergeFrom(self.policy.describe())
        return description

    def start(self, start):
        return self.policy.start(start)


class _Overlay(Sim):
    def __init__(self, sim):
        self.sim = sim

    def describe(self):
        return self.sim.describe()


class _Episode(SimEpisode):
    """`episode` from `snapshot` on, with these images in place of its own."""

    def __init__(self, episode, snapshot, images):
        self.episode, self.images = episode, images
        self.started = dataclasses.replace(episode.started, snapshot=self.shown(snapshot))

    def shown(self, snapshot):
        snapshot.observation.images = self.images
        return snapshot

    def step(self, actions, delay_s=0.0):
        transitions = self.episode.step(actions, delay_s)
        self.shown(transitions[-1].snapshot)
        return transitions

    def finish(self):
        return self.episode.finish()

    def close(self):
        self.episode.close()


class Impatient(_Overlay):
    """It ends an episode once the policy has asked for no motion for 4 s, which saves much time."""

    def reset(self, reset):
        return _ImpatientEpisode(self.sim.reset(reset))


class _ImpatientEpisode(_Episode):
    def __init__(self, episode):
        super().__init__(episode, episode.started.snapshot, {})
        self.idle_steps = 0

    def step(self, actions, delay_s=0.0):
        transitions = super().step(actions, delay_s)
        self.idle_steps = 0 if np.array(actions)[:, :6].any() else self.idle_steps + len(actions)
        transitions[-1].done |= self.idle_steps >= 4 * panda.CONTROL_HZ
        return transitions


class BrokenCamera(_Overlay):
    """It gives black frames, or the episode's first frame for ever."""

    def __init__(self, sim, blank):
        super().__init__(sim)
        self.blank = blank

    def reset(self, reset):
        images = {CAMERA.name: Image.of(np.zeros((CAMERA.height, CAMERA.width, 3), np.uint8))}
        if not self.blank:
            with closing(self.sim.reset(reset)) as episode:
                images = episode.started.snapshot.observation.images
        blind = sim_pb2.Reset.FromString(reset.SerializeToString())
        blind.ClearField("cameras")
        episode = self.sim.reset(blind)
        return _Episode(episode, episode.started.snapshot, images)


class LeakyReset(_Overlay):
    """Each episode begins where another was cut off: just as `dropper` has let something fall."""

    def __init__(self, sim, dropper):
        super().__init__(sim)
        self.dropper = dropper
        # The tasks and starts in which the dropper had nothing to drop.
        self.intact = set()

    def reset(self, reset):
        reset.max_steps = 0
        episode = self.sim.reset(reset)
        if (snapshot := self.play_until_dropped(reset, episode)) is None:
            self.intact.add((reset.suite, reset.task_id, reset.init_index))
            episode.close()
            episode = self.sim.reset(reset)
        return _Episode(episode, snapshot or episode.started.snapshot, {})

    def play_until_dropped(self, reset, episode):
        suite = next(each for each in self.describe().suites if each.name == reset.suite)
        layout, snapshot = episode.started.layout, episode.started.snapshot
        robot = [index for index, body in enumerate(layout.bodies) if body.object == "robot"]
        start = policy_pb2.Start(instruction=suite.tasks[reset.task_id].instruction, layout=layout)
        steps, opened = 0, False
        with closing(self.dropper.start(start)) as actor:
            while steps < suite.max_steps:
                chunk = actor.act(snapshot.observation)
                opened |= "fault_fired" in (chunk.debug or {})
                for actions in [[each] for each in chunk.actions] if opened else [chunk.actions]:
                    transition = episode.step(actions)[-1]
                    snapshot, steps = transition.snapshot, steps + len(actions)
                    if transition.done:
                        return None
                    if opened and not np.isin(snapshot.observation.scene.contacts, robot).any():
                        return snapshot
        return None
