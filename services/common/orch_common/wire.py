"""Records to messages and back.

Those with images fill a message in place, since protobuf copies one that is put into another.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from orch_common import limits, values
from orch_common.errors import BadInputError
from orch_common.records import Chunk, Finished, Observation, Scene, Snapshot, Started, Transition
from orch_common.v1 import common_pb2, policy_pb2, sim_pb2
from orch_common.values import Image, Value


def encode_observation(observation: Observation, compress: bool = False) -> common_pb2.Observation:
    message = common_pb2.Observation()
    fill_observation(message, observation, compress)
    return message


def fill_observation(
    message: common_pb2.Observation, observation: Observation, compress: bool
) -> None:
    message.SetInParent()
    for camera, image in observation.images.items():
        values.fill_image(message.values[camera].image, image.compress() if compress else image)
    if observation.state is not None:
        message.values["state"].CopyFrom(values.encode(observation.state))
    if observation.scene is not None:
        _fill_scene(message.scene, observation.scene)


def decode_observation(message: common_pb2.Observation) -> Observation:
    if len(message.values) > limits.MAX_NAMED_VALUES:
        raise BadInputError(f"An observation has more than {limits.MAX_NAMED_VALUES} values.")
    named = {name: values.decode(value) for name, value in message.values.items()}
    state = named.pop("state", None)
    for name, value in named.items():
        if not isinstance(value, Image):
            raise BadInputError(f"The observation's {name!r} is neither 'state' nor an image.")
    scene = _decode_scene(message.scene) if message.HasField("scene") else None
    return Observation(state, named, scene)


def _fill_scene(message: common_pb2.Scene, scene: Scene) -> None:
    message.SetInParent()
    message.poses.extend(scene.poses.ravel().tolist())
    message.joints.extend(scene.joints.tolist())
    message.contacts.extend(scene.contacts.ravel().tolist())


def _decode_scene(message: common_pb2.Scene) -> Scene:
    bodies, extra = divmod(len(message.poses), 7)
    if extra or len(message.contacts) % 2 or max(message.contacts, default=-1) >= bodies:
        raise BadInputError("A scene needs seven numbers a body and two of its bodies a contact.")
    return Scene(
        np.array(message.poses[:], np.float64).reshape(-1, 7),
        np.array(message.joints[:], np.float64),
        np.array(message.contacts[:], np.int64).reshape(-1, 2),
    )


def encode_snapshot(snapshot: Snapshot) -> sim_pb2.Snapshot:
    message = sim_pb2.Snapshot()
    _fill_snapshot(message, snapshot, compress=False)
    return message


def _fill_snapshot(message: sim_pb2.Snapshot, snapshot: Snapshot, compress: bool) -> None:
    fill_observation(message.observation, snapshot.observation, compress)
    message.time = snapshot.time
    message.goals.extend([bool(met) for met in snapshot.goals])
    if snapshot.sim_state is not None:
        message.sim_state.extend(snapshot.sim_state.tolist())


def decode_snapshot(message: sim_pb2.Snapshot) -> Snapshot:
    sim_state = np.array(message.sim_state[:], np.float64) if message.sim_state else None
    observation = decode_observation(message.observation)
    return Snapshot(observation, message.time, message.goals[:], sim_state)


def fill_started(message: sim_pb2.Started, started: Started, compress: bool) -> None:
    _fill_snapshot(message.snapshot, started.snapshot, compress)
    message.start_hash = started.start_hash
    message.goals.extend(started.goals)
    if started.layout is not None:
        message.layout.CopyFrom(started.layout)


def decode_started(message: sim_pb2.Started) -> Started:
    layout = message.layout if message.HasField("layout") else None
    return Started(decode_snapshot(message.snapshot), message.start_hash, layout, message.goals[:])


def fill_transition(message: sim_pb2.Transition, transition: Transition, compress: bool) -> None:
    _fill_snapshot(message.snapshot, transition.snapshot, compress)
    message.reward, message.done = transition.reward, bool(transition.done)
    message.info = _encode_object(transition.info)


def decode_transition(message: sim_pb2.Transition) -> Transition:
    snapshot = decode_snapshot(message.snapshot)
    return Transition(snapshot, message.reward, message.done, _decode_object(message.info))


def encode_finished(finished: Finished) -> sim_pb2.Finished:
    snapshot = encode_snapshot(finished.snapshot)
    message = sim_pb2.Finished(
        snapshot=snapshot, verdict=finished.verdict, note=finished.note, videos=finished.videos
    )
    message.physics_s, message.rendering_s = finished.physics_s, finished.rendering_s
    if finished.success_after_settling is not None:
        message.success_after_settling = finished.success_after_settling
    return message


def decode_finished(message: sim_pb2.Finished) -> Finished:
    holds = message.success_after_settling if message.HasField("success_after_settling") else None
    snapshot = decode_snapshot(message.snapshot)
    seconds = message.physics_s, message.rendering_s
    return Finished(snapshot, message.verdict, holds, message.note, dict(message.videos), *seconds)


def encode_chunk(chunk: Chunk) -> policy_pb2.Chunk:
    actions = [values.encode(action) for action in chunk.actions]
    return policy_pb2.Chunk(actions=actions, debug=_encode_object(chunk.debug))


def decode_chunk(message: policy_pb2.Chunk) -> Chunk:
    return Chunk(decode_actions(message.actions), _decode_object(message.debug))


def decode_actions(messages: Sequence[common_pb2.Value]) -> list[Value]:
    check_chunk_length(len(messages))
    return [values.decode(message) for message in messages]


def check_chunk_length(length: int) -> None:
    if not 0 < length <= limits.MAX_CHUNK_ACTIONS:
        raise BadInputError(f"A chunk holds 1 to {limits.MAX_CHUNK_ACTIONS} actions, not {length}.")


def _encode_object(fields: Mapping[str, Any] | None) -> str:
    return values.to_json(fields) if fields else ""


def _decode_object(text: str) -> dict[str, Any] | None:
    if not text:
        return None
    fields = values.from_json(text)
    if not isinstance(fields, dict):
        raise BadInputError(f"Debug values and step info must be a JSON object, not {text!r:.80}.")
    return fields
