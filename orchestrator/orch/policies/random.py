"""Uniform random actions: the floor for any score, and the benchmarks' probe."""

from pathlib import Path

import numpy as np

from orch_common.errors import BadInputError
from orch_common.identity import digest
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import common_pb2, policy_pb2
from orch_common.wire import check_chunk_length


class RandomPolicy(Policy):
    """The actions depend on the episode's seed alone, not on `chunk` or `cameras`."""

    def __init__(self, chunk: int = 1, cameras: tuple[str, ...] = ()) -> None:
        check_chunk_length(chunk)
        self._chunk, self._cameras = chunk, cameras

    def describe(self) -> policy_pb2.PolicyDescription:
        details = {"chunk": str(self._chunk), "cameras": ",".join(self._cameras)}
        return policy_pb2.PolicyDescription(
            identity=common_pb2.Identity(
                name="random", code=digest(Path(__file__)), details=details
            ),
            cameras=[common_pb2.Camera(name=name) for name in self._cameras],
            deterministic=True,
        )

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        if not start.action.names:
            raise BadInputError("The random policy needs a simulator whose actions are vectors.")
        return _RandomEpisode(start, self._chunk)


class _RandomEpisode(PolicyEpisode):
    def __init__(self, start: policy_pb2.Start, chunk: int) -> None:
        self._rng = np.random.default_rng(start.seed)
        self._shape = (chunk, len(start.action.names))
        self._low = np.nan_to_num(start.action.low[:] or -1.0, neginf=-1.0)
        self._high = np.nan_to_num(start.action.high[:] or 1.0, posinf=1.0)

    def act(self, observation: Observation) -> Chunk:
        return Chunk(list(self._rng.uniform(self._low, self._high, self._shape)))
