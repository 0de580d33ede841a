"""A table with the Panda's conventions and the simplest physics, on which to stage mistakes.

The hand goes where it is told, closed fingers carry what is between them, and loose things fall.
"""

import numpy as np

from orch_common import panda
from orch_common.interfaces import Policy, PolicyEpisode, Sim, SimEpisode
from orch_common.records import Chunk, Finished, Observation, Scene, Snapshot, Started, Transition
from orch_common.v1 import common_pb2, policy_pb2, sim_pb2
from orch_common.values import Image

TOP = 0.9
HOME = np.array([0.0, 0.0, TOP + 0.25])
PLACES = {
    "bowl": np.array([0.1, -0.15, TOP]),
    "cup": np.array([-0.15, -0.1, TOP]),
    "plate": np.array([0.12, 0.2, TOP]),
    "drawer": np.array([-0.3, 0.2, TOP + 0.1]),
}
WALL_X, DRAWER_RANGE, STEP_M, FALL_M = 0.3, 0.2, 0.025, 0.03
ROBOT = ("hand", "left_finger", "right_finger")
BODIES = (*ROBOT, "table", "wall", *PLACES)
LAYOUT = common_pb2.Layout(
    bodies=[
        common_pb2.Body(
            name=name, object="robot" if name in ROBOT else name, movable=name in ("bowl", "cup")
        )
        for name in BODIES
    ],
    joints=[common_pb2.Joint(name="slide", body="drawer", slides=True, high=DRAWER_RANGE)],
)
ON_PLATE = sim_pb2.Goal(predicate="on", arguments=["bowl", "plate"])
OPEN = sim_pb2.Goal(predicate="open", arguments=["drawer"])
GOALS = [[ON_PLATE], [OPEN], [ON_PLATE, OPEN]]
INSTRUCTIONS = ("put the bowl on the plate", "open the drawer", "do both")


class Tabletop(Sim):
    def __init__(self, instructions=INSTRUCTIONS, tint: int = 0):
        self.instructions, self.tint = instructions, tint

    def describe(self):
        tasks = [sim_pb2.Task(name=text, instruction=text) for text in self.instructions]
        return sim_pb2.SimDescription(
            identity=common_pb2.Identity(name="tabletop", details={"tint": str(self.tint)}),
            suites=[sim_pb2.Suite(name="table", tasks=tasks, max_steps=240, episodes=1)],
            action=panda.ACTION,
            state=panda.STATE,
            cameras=[panda.AGENTVIEW, panda.WRIST],
            control_hz=panda.CONTROL_HZ,
            workers=1,
        )

    def reset(self, reset):
        return _Episode(self, reset)

    def render(self, reset, states):
        return (self.draw(reset.cameras, state) for state in states)

    def draw(self, cameras, hand):
        """A white band whose row is the hand's height and whose length is its place."""
        images = {}
        for camera in cameras:
            side = camera.height or 256
            pixels = np.full((side, side, 3), 40 + self.tint, np.uint8)
            row = int(side * (TOP + 0.4 - hand[2]) * 2)
            pixels[row : row + 8, : int(side * (0.5 + hand[1]))] = 255
            images[camera.name] = Image.of(pixels)
        return images


class _Episode(SimEpisode):
    def __init__(self, sim, reset):
        self.sim, self.cameras, self.goals = sim, reset.cameras, GOALS[reset.task_id]
        self.hand, self.closed, self.held = HOME.copy(), False, None
        self.at = {name: place.copy() for name, place in PLACES.items()}
        self.started = Started(self.snapshot(draw=True), "", LAYOUT, self.goals)

    def step(self, actions, delay_s=0.0):
        transitions = []
        for number, action in enumerate(actions, 1):
            self.advance(action)
            snapshot = self.snapshot(draw=number == len(actions))
            transitions.append(Transition(snapshot, done=all(snapshot.goals)))
            if transitions[-1].done:
                break
        return transitions

    def finish(self):
        last = self.snapshot(draw=False)
        if not all(last.goals):
            return Finished(last, sim_pb2.VERDICT_FAILURE)
        return Finished(last, sim_pb2.VERDICT_SUCCESS, success_after_settling=True)

    def advance(self, action):
        closing = action[6] > 0 and not self.closed
        self.closed = action[6] > 0
        self.hand += STEP_M * np.clip(action[:3], -1, 1)
        self.hand = np.clip(self.hand, [-1, -1, TOP], [WALL_X, 1, 2])
        if closing:
            near = (
                n for n in ("bowl", "cup", "drawer") if np.allclose(self.at[n], self.hand, 0, 0.02)
            )
            self.held = next(near, None)
        self.held = self.held if self.closed else None
        for name in ("bowl", "cup"):
            self.at[name][2] = max(self.at[name][2] - FALL_M, TOP)
        if self.held:
            self.at[self.held] = self.hand.copy()

    def snapshot(self, draw):
        touching = [(finger, self.held) for finger in ROBOT[1:] if self.held]
        touching += [("table", name) for name in ("bowl", "cup") if self.at[name][2] < TOP + 1e-3]
        touching += [("hand", "wall")] * int(self.hand[0] >= WALL_X)
        contacts = np.array([[*map(BODIES.index, pair)] for pair in touching], int).reshape(-1, 2)
        poses = np.array([[*self.at.get(n, self.hand * (n in ROBOT)), 1, 0, 0, 0] for n in BODIES])
        pulled = self.at["drawer"][0] - PLACES["drawer"][0]
        met = {"on": np.allclose(self.at["bowl"], self.at["plate"], 0, 0.02), "open": pulled > 0.15}
        finger = 0.01 if self.held else 0.0 if self.closed else 0.04
        observation = Observation(
            np.array([*self.hand, np.pi, 0, 0, finger, -finger]),
            self.sim.draw(self.cameras, self.hand) if draw else {},
            Scene(poses, np.array([pulled]), contacts),
        )
        goals = [bool(met[goal.predicate]) for goal in self.goals]
        return Snapshot(observation, goals=goals, sim_state=self.hand.copy())


class Moves:
    """A list of actions, built from where the hand should go."""

    def __init__(self):
        self.actions, self.hand, self.grip = [], HOME.copy(), -1.0

    def to(self, place, x=0.0, y=0.0, z=0.0):
        way = PLACES[place] + [x, y, z] - self.hand
        steps = int(np.linalg.norm(way) / (0.8 * STEP_M)) + 1
        self.hand += way
        return self.act(way / steps / STEP_M, steps)

    def act(self, motion, steps):
        self.actions += [np.array([*motion, 0, 0, 0, self.grip])] * steps
        return self

    def close(self):
        self.grip = 1.0
        return self.act([0, 0, 0], 8)

    def open(self):
        self.grip = -1.0
        return self.act([0, 0, 0], 8)

    def lift(self, thing, **offset):
        return self.to(thing, **offset).close().to(thing, **offset | {"z": 0.15})

    def put(self, y=0.0):
        return self.to("plate", y=y, z=0.15).to("plate", y=y).open()

    def pull(self, metres):
        return self.to("drawer").close().to("drawer", x=metres).open()

    def scaled(self, factors):
        self.actions = [action * factors for action in self.actions]
        return self


class Player(Policy):
    """Plays the nth moves from initial state n, in chunks of five, and then repeats the last."""

    def __init__(self, *moves, cameras=()):
        self.moves, self.cameras = moves, cameras

    def describe(self):
        identity = common_pb2.Identity(name="player")
        return policy_pb2.PolicyDescription(identity=identity, cameras=self.cameras)

    def start(self, start):
        return _Playing(self.moves[start.init_index % len(self.moves)].actions)


class _Playing(PolicyEpisode):
    def __init__(self, actions):
        self.left, self.last = iter(actions), actions[-1]

    def act(self, observation):
        return Chunk([next(self.left, self.last) for _ in range(5)])


def placing():
    return Moves().lift("bowl").put()


def dropping():
    return Moves().lift("bowl").open()


def missing():
    return Moves().lift("bowl", x=0.05).put()
