"""The policy: grounds the instruction at the first observation, then runs its skills."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from orch_common import panda
from orch_common.errors import BadInputError, unknown_name
from orch_common.identity import service_identity
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import common_pb2, policy_pb2
from orch_scripted.faults import Fault, Faults
from orch_scripted.language.entities import entities
from orch_scripted.language.grounding import ground
from orch_scripted.language.reference import UngroundedError
from orch_scripted.poses import Array
from orch_scripted.skills.arm import Arm, Skill
from orch_scripted.skills.steps import perform
from orch_scripted.world import World

_IDLE_CHUNK = 40  # steps


@dataclass(frozen=True)
class Options:
    sound_alike: bool = False  # take unknown words for known ones that sound like them
    noise: float = 0.0  # standard deviation added to each of the six motion numbers
    fault: tuple[str, ...] = ()  # each faulty episode draws one of these
    fault_rate: float = 1.0  # the share of episodes that are faulty

    def __post_init__(self) -> None:
        if not 0 <= self.noise < math.inf:
            raise BadInputError(f"The option 'noise' must be 0 or more, not {self.noise}.")
        if not 0 <= self.fault_rate <= 1:
            raise BadInputError(f"The option 'fault_rate' must be 0 to 1, not {self.fault_rate}.")
        for name in self.fault:
            if name not in tuple(Fault):
                raise unknown_name("fault", name, [fault.value for fault in Fault])


class ScriptedPolicy(Policy):
    def __init__(self, options: Options) -> None:
        self._options = options

    def describe(self) -> policy_pb2.PolicyDescription:
        options = dataclasses.asdict(self._options) | {"fault": ",".join(self._options.fault)}
        details = {name: str(value) for name, value in options.items()}
        return policy_pb2.PolicyDescription(
            identity=service_identity("scripted", __file__, details=details),
            action=panda.ACTION,
            control_hz=panda.CONTROL_HZ,
            deterministic=True,
            privileged=True,
        )

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        # The suite, task and initial state go no further than this.
        return ScriptedEpisode(start.instruction, start.layout, start.seed, self._options)


class ScriptedEpisode(PolicyEpisode):
    def __init__(
        self, instruction: str, layout: common_pb2.Layout, seed: int, options: Options
    ) -> None:
        self._options = options
        self._random = np.random.default_rng(seed)
        self._faults = Faults(self._drawn_fault(), self._random)
        self._arm = Arm(World(layout))
        self._script = self._follow(instruction)
        self._debug: dict[str, Any] = {}
        self._steps = 0

    def act(self, observation: Observation) -> Chunk:
        self._arm.world.see(observation.scene)
        doing, fired = self._arm.doing, self._faults.fired
        if self._faults.freezes_after(self._steps):
            self._script = self._idle()
        actions = next(self._script)
        self._faults.distort(actions)
        self._add_noise(actions)
        self._steps += len(actions)
        debug, self._debug = self._debug, {}
        if self._arm.doing != doing:
            debug["doing"] = self._arm.doing
        if self._faults.fired and not fired:
            debug["fault_fired"] = self._faults.planned
        return Chunk(list(actions), debug or None)

    def _drawn_fault(self) -> Fault | None:
        names = self._options.fault
        if not names or self._random.random() >= self._options.fault_rate:
            return None
        return Fault(names[self._random.integers(len(names))])

    def _follow(self, instruction: str) -> Skill[None]:
        things = entities(self._arm.world)
        self._debug = {"grounding": [], "fault": self._faults.planned}
        try:
            steps = ground(instruction, things, self._options.sound_alike)
        except UngroundedError as error:
            self._debug["reason"] = str(error)
        else:
            self._debug["grounding"] = [step.logged() for step in steps]
            yield from perform(self._arm, self._faults.confused(steps, things), self._faults)
        yield from self._idle()

    def _idle(self) -> Skill[None]:
        self._arm.doing = "nothing"
        while True:
            yield from self._arm.wait(_IDLE_CHUNK)

    def _add_noise(self, actions: Array) -> None:
        if self._options.noise and self._arm.doing != "nothing":
            noise = self._random.normal(0, self._options.noise, (len(actions), 6))
            actions[:, :6] = np.clip(actions[:, :6] + noise, -1, 1)
