"""Episodes to show a policy: made up from its description, or recorded from a simulator."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from orch_common import panda
from orch_common.errors import unknown_name
from orch_common.interfaces import Sim
from orch_common.records import Observation
from orch_common.v1 import common_pb2, policy_pb2, sim_pb2
from orch_common.values import Image, Value

STEPS = 3

_INSTRUCTIONS = ("pick up the black bowl and place it on the plate", "open the top drawer")
_DEFAULT_SUITE = "libero_spatial"
_NUDGE = 0.2  # of an action's range


@dataclass(frozen=True)
class Sample:
    start: policy_pb2.Start
    observations: Sequence[Observation]


def made_up(policy: policy_pb2.PolicyDescription, suite: str | None, index: int) -> Sample:
    """Noise of the declared sizes. Whatever is not declared is as in LIBERO."""
    rng = np.random.default_rng(index)
    size = len(policy.state.names or panda.STATE.names)

    def image(camera: common_pb2.Camera) -> Image:
        sides = camera.height or panda.AGENTVIEW.height, camera.width or panda.AGENTVIEW.width
        return Image.of(rng.integers(0, 256, (*sides, 3), np.uint8))

    start = policy_pb2.Start(
        instruction=_INSTRUCTIONS[index],
        suite=suite or next(iter(policy.suites), _DEFAULT_SUITE),
        init_index=index,
        seed=int(rng.integers(1 << 63)),
        action=policy.action if policy.action.ByteSize() else panda.ACTION,
    )
    observations = [
        Observation(rng.uniform(0, 0.1, size), {each.name: image(each) for each in policy.cameras})
        for _ in range(STEPS)
    ]
    return Sample(start, observations)


def recorded(
    policy: policy_pb2.PolicyDescription, sim: Sim, suite: str | None, index: int
) -> Sample:
    described = sim.describe()
    chosen = find_suite(described, suite or next(iter(policy.suites), None))
    reset = nth_reset(chosen, index, policy.cameras)
    with closing(sim.reset(reset)) as episode:
        seen = [episode.started.snapshot.observation]
        for action in gentle_actions(described.action, STEPS - 1, index):
            transition = episode.step([action])[-1]
            if transition.done:
                break
            seen.append(transition.snapshot.observation)
        layout = episode.started.layout
    start = policy_pb2.Start(
        instruction=chosen.tasks[reset.task_id].instruction,
        suite=chosen.name,
        task_id=reset.task_id,
        init_index=reset.init_index,
        seed=index + 1,
        layout=layout if policy.privileged else None,
        action=described.action,
    )
    shown = [Observation(o.state, o.images, o.scene if policy.privileged else None) for o in seen]
    return Sample(start, shown)


def find_suite(sim: sim_pb2.SimDescription, name: str | None) -> sim_pb2.Suite:
    """By default `robosuite`, which needs no assets, or else the first."""
    suites = {suite.name: suite for suite in sim.suites}
    name = name or ("robosuite" if "robosuite" in suites else next(iter(suites), ""))
    if name not in suites:
        raise unknown_name("suite", name, suites)
    return suites[name]


def nth_reset(
    suite: sim_pb2.Suite, index: int, cameras: Sequence[common_pb2.Camera]
) -> sim_pb2.Reset:
    """Starts of one task, since they share the most and so are likeliest to leak."""
    starts = suite.tasks[0].initial_states
    return sim_pb2.Reset(
        suite=suite.name, init_index=index % starts if starts else index, cameras=cameras
    )


def gentle_actions(spec: common_pb2.ActionSpec, count: int, seed: int) -> list[Value]:
    """Near the middle of the range. An action that is not a vector is the choice 0."""
    if not spec.names:
        return [0] * count
    size = len(spec.names)
    low = np.nan_to_num(spec.low[:] or [-1.0] * size, neginf=-1.0)
    high = np.nan_to_num(spec.high[:] or [1.0] * size, posinf=1.0)
    shares = 0.5 + np.random.default_rng(seed).uniform(-_NUDGE, _NUDGE, (count, size)) / 2
    return list(low + shares * (high - low))
