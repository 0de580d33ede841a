"""The Sim and Policy interfaces. A gRPC client and a local object implement the same ones.

Episodes are opened from many threads at once; each episode is used by one thread at a time.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence

from orch_common.errors import BadInputError
from orch_common.records import Chunk, Finished, Observation, Started, Transition
from orch_common.v1 import policy_pb2, sim_pb2
from orch_common.values import Image, Value, Vector


class Closeable:
    def close(self) -> None:
        """Release whatever is held. Always called, however the work ended."""


class SimEpisode(Closeable, ABC):
    started: Started

    @abstractmethod
    def step(self, actions: Sequence[Value], delay_s: float = 0.0) -> Sequence[Transition]:
        """Apply actions until one ends the episode. Only the last transition has images."""

    @abstractmethod
    def finish(self) -> Finished: ...


class Sim(Closeable, ABC):
    @abstractmethod
    def describe(self) -> sim_pb2.SimDescription: ...

    @abstractmethod
    def reset(self, reset: sim_pb2.Reset) -> SimEpisode: ...

    def render(
        self, reset: sim_pb2.Reset, states: Sequence[Vector]
    ) -> Iterator[Mapping[str, Image]]:
        """Draw stored `sim_state`s of the episode that `reset` starts."""
        raise BadInputError(f"{self.describe().identity.name!r} cannot draw past episodes.")


class PolicyEpisode(Closeable, ABC):
    @abstractmethod
    def act(self, observation: Observation) -> Chunk: ...


class Policy(Closeable, ABC):
    @abstractmethod
    def describe(self) -> policy_pb2.PolicyDescription: ...

    @abstractmethod
    def start(self, start: policy_pb2.Start) -> PolicyEpisode: ...
