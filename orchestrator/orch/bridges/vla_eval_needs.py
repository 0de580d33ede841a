"""What a vla-eval server says that it takes and gives, and the observation that meets it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from orch.bridges.link import Message
from orch_common import frames, panda
from orch_common.errors import BadInputError
from orch_common.records import Observation
from orch_common.v1 import common_pb2
from orch_common.values import Vector, as_vector

# What our Panda takes, in vla-eval's words. "raw" declares nothing.
ACTION_FORMATS = {
    "position": "delta_xyz",
    "rotation": "axis_angle",
    "gripper": "binary_close_positive",
}


@dataclass(frozen=True)
class Needs:
    cameras: tuple[common_pb2.Camera, ...]
    state: bool
    shortest_rotation: bool

    @classmethod
    def read(cls, hello: Message, check_conventions: bool) -> Self:
        asked = hello.get("observation_params") or {}
        if asked.get("absolute_action"):
            raise BadInputError("The server gives absolute hand poses; the simulator takes deltas.")
        if check_conventions:
            _check_actions(hello.get("action_spec") or {})
        # The agent view comes first, since some servers take the first image.
        cameras = (panda.AGENTVIEW, *([panda.WRIST] if asked.get("send_wrist_image") else []))
        return cls(cameras, bool(asked.get("send_state")), not asked.get("quat_no_antipodal"))

    def payload(self, observation: Observation, instruction: str) -> Message:
        images = {camera.name: frames.mirrored(observation, camera) for camera in self.cameras}
        payload = {"images": images, "task_description": instruction}
        if not self.state:
            return payload
        state = as_vector(observation.state, len(panda.STATE.names), "state")
        if self.shortest_rotation:
            state[3:6] = _shortest(state[3:6])
        return {**payload, "states": state}


def _check_actions(spec: Message) -> None:
    for part, wanted in ACTION_FORMATS.items():
        given = spec.get(part, {}).get("format", "raw")
        if given not in (wanted, "raw"):
            raise BadInputError(
                f"The server's {part} is {given}, but the simulator takes {wanted}. If only its "
                "label is wrong, add --policy-option check_conventions=false."
            )


def _shortest(axis_angle: Vector) -> Vector:
    angle = float(np.linalg.norm(axis_angle))
    return axis_angle * (1 - 2 * math.pi / angle) if angle > math.pi else axis_angle
