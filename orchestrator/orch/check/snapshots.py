"""What a simulator's snapshot must hold."""

from collections.abc import Sequence

import numpy as np

from orch.check.findings import NotCheckedError, ViolationError, require
from orch_common import values
from orch_common.errors import BadInputError
from orch_common.records import Snapshot, Started
from orch_common.v1 import common_pb2, sim_pb2


def check(
    snapshot: Snapshot,
    described: sim_pb2.SimDescription,
    started: Started,
    cameras: Sequence[common_pb2.Camera],
) -> None:
    """`cameras` are those whose images it must have."""
    observation = snapshot.observation
    if described.state.names:
        try:
            values.as_vector(observation.state, len(described.state.names), "state")
        except BadInputError as error:
            raise ViolationError(f"Send a state that matches state.names. {error}") from None
    _check_images(snapshot, cameras)
    require(
        len(snapshot.goals) == len(started.goals),
        f"Say of each of the {len(started.goals)} goals whether it holds, in every snapshot.",
    )
    if (scene := observation.scene) is not None:
        layout = started.layout or common_pb2.Layout()
        require(
            (len(scene.poses), len(scene.joints)) == (len(layout.bodies), len(layout.joints)),
            "Give the scene a pose for each of the layout's bodies, and a value for each joint.",
        )


def _check_images(snapshot: Snapshot, cameras: Sequence[common_pb2.Camera]) -> None:
    images, wanted = snapshot.observation.images, [camera.name for camera in cameras]
    require(
        sorted(images) == sorted(wanted),
        "Send images of the reset's cameras only, at the start and after a chunk's last action. "
        f"A snapshot had {sorted(images)}, not {wanted}.",
    )
    for camera in cameras:
        size = images[camera.name].pixels().shape[:2]
        require(
            size == (camera.height, camera.width) or not camera.height,
            f"Draw {camera.name!r} at its described {camera.height} x {camera.width}, not {size}.",
        )


def trace(snapshot: Snapshot) -> list[values.Value]:
    """The parts that a deterministic simulator must repeat."""
    return [snapshot.observation.state, snapshot.observation.scene, list(snapshot.goals)]


def holding_action(described: sim_pb2.SimDescription, snapshot: Snapshot) -> values.Vector:
    """The action that leaves a real robot where it is."""
    action, names = described.action, list(described.state.names)
    if action.kind == common_pb2.ACTION_KIND_HAND_DELTA:
        return np.zeros(len(action.names))
    if action.kind == common_pb2.ACTION_KIND_JOINT_POSITION and set(action.names) <= set(names):
        state = values.as_vector(snapshot.observation.state, len(names), "state")
        return state[[names.index(name) for name in action.names]]
    raise NotCheckedError("The description does not tell which action holds this robot still.")
