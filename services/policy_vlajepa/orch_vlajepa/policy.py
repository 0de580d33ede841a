"""A LeRobot checkpoint as a Policy for the Panda arm."""

import itertools

import numpy as np

from orch_common import frames, limits, panda, published
from orch_common.batching import Batcher
from orch_common.checkpoints import Checkpoint
from orch_common.devices import choose_batch_size, choose_device, device_details
from orch_common.errors import BadInputError, describe_error
from orch_common.identity import service_identity
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import common_pb2, policy_pb2
from orch_common.values import Image, as_vector
from orch_vlajepa.cameras import describe_mapping, map_cameras, trained_mirrored
from orch_vlajepa.loading import load
from orch_vlajepa.model import ChunkModel, Query, as_input
from orch_vlajepa.options import Options

PUBLISHED_IMAGE_SIZE = 224


class LeRobotPolicy(Policy):
    def __init__(self, options: Options) -> None:
        device, checkpoint = choose_device(options.device), Checkpoint.named(options.checkpoint)
        loaded = load(checkpoint, device)
        self._options, self._model = options, ChunkModel(loaded)
        self._is_published = published.VLA_JEPA.startswith(f"{checkpoint.source}@")
        inputs = self._model.config.image_features
        mapping = map_cameras(inputs, loaded.renames, options.cameras)
        usual = trained_mirrored(inputs, loaded.renames)
        self._mirror = usual if options.mirror is None else options.mirror
        self._cameras = {name: self._camera(name, camera) for name, camera in mapping.items()}
        self._chunk = self._executed_steps()
        size = choose_batch_size(device, options.batch_size)
        self.batcher = Batcher(self._model.predict, size if self._model.batches else 1)
        dtypes = {str(each.dtype).removeprefix("torch.") for each in loaded.policy.parameters()}
        details = device_details(device) | {
            "dtype": "+".join(sorted(dtypes)),
            "backbone": loaded.backbone,
            "cameras": describe_mapping(mapping),
            "image_size": ",".join(
                sorted({f"{c.height}x{c.width}" for c in self._cameras.values()})
            ),
            "mirror": str(self._mirror).lower(),
            "chunk": str(self._chunk),
        }
        name = self._model.config.type
        self._identity = service_identity(name, __file__, checkpoint.identity(), details)
        self._repeats = self._rehearse()

    def describe(self) -> policy_pb2.PolicyDescription:
        return policy_pb2.PolicyDescription(
            identity=self._identity,
            action=panda.ACTION,
            state=panda.STATE,
            cameras={camera.name: camera for camera in self._cameras.values()}.values(),
            control_hz=panda.CONTROL_HZ,
            deterministic=self._repeats,
            batch_size=self.batcher.size,
        )

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        return _Episode(self, start)

    def close(self) -> None:
        self.batcher.close()

    def act(self, task: str, observation: Observation, seed: tuple[int, int]) -> Chunk:
        view = frames.mirrored if self._mirror else frames.upright
        images = {name: as_input(view(observation, each)) for name, each in self._cameras.items()}
        state = as_vector(observation.state, len(panda.STATE.names), "state")
        return Chunk(list(self.batcher.submit(Query(task, images, state, seed))[: self._chunk]))

    def _camera(self, name: str, camera: str) -> common_pb2.Camera:
        config, side = self._model.config, self._options.image_size
        if side is None and self._is_published:
            side = PUBLISHED_IMAGE_SIZE
        if side is not None and not 0 < side <= limits.MAX_IMAGE_SIDE:
            raise BadInputError(f"image_size must be 1 to {limits.MAX_IMAGE_SIDE}, not {side}.")
        height, width = (side, side) if side else config.image_features[name].shape[1:]
        return common_pb2.Camera(name=camera, height=height, width=width)

    def _executed_steps(self) -> int:
        spec, chunk = self._model.spec, self._options.chunk
        if chunk is not None and not 0 < chunk <= spec.prediction_steps:
            raise BadInputError(f"chunk must be 1 to {spec.prediction_steps}, not {chunk}.")
        return int(chunk or spec.execution_steps)

    def _rehearse(self) -> bool:
        """Refuses a checkpoint made for another robot, and tells whether the seed fixes actions."""
        grey = {
            each.name: Image.of(np.full((each.height, each.width, 3), 128, np.uint8))
            for each in self._cameras.values()
        }
        observation = Observation(np.zeros(len(panda.STATE.names)), grey)
        refusal = f"This {self._identity.name} checkpoint does not fit the Panda arm"
        try:
            first, second = (np.array(self.act("", observation, (0, 0)).actions) for _ in range(2))
        except (KeyError, ValueError, RuntimeError) as error:
            raise BadInputError(f"{refusal} and these cameras: {describe_error(error)}") from error
        if first.shape[1] != len(panda.ACTION.names):
            raise BadInputError(f"{refusal}: its actions have {first.shape[1]} elements, not 7.")
        return bool(np.allclose(first, second, atol=1e-5))


class _Episode(PolicyEpisode):
    def __init__(self, policy: LeRobotPolicy, start: policy_pb2.Start) -> None:
        self._policy, self._start = policy, start
        self._chunks = itertools.count()
        policy.batcher.join()

    def act(self, observation: Observation) -> Chunk:
        seed = self._start.seed, next(self._chunks)
        return self._policy.act(self._start.instruction, observation, seed)

    def close(self) -> None:
        self._policy.batcher.leave()
