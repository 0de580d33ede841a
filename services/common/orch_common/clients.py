"""A Sim or Policy server as a local object."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing

from orch_common import values, wire
from orch_common.connection import Connection
from orch_common.errors import FaultError, SwappedError
from orch_common.identity import identity_changes
from orch_common.interfaces import Policy, PolicyEpisode, Sim, SimEpisode
from orch_common.records import Chunk, Finished, Observation, Transition
from orch_common.v1 import common_pb2, policy_pb2, sim_pb2
from orch_common.values import Image, Value, Vector

_DESCRIBE_TIMEOUT_S = 30.0
_OPERATOR_TIMEOUT_S = 24 * 3600.0  # setting up a scene, or judging one, may span a night
_BEATS_PER_DEADLINE = 5


def require_same(address: str, before: common_pb2.Identity, after: common_pb2.Identity) -> None:
    if before != after:
        changes = "; ".join(identity_changes(before, after))
        raise SwappedError(f"The server at {address} was replaced: {changes}.")


class RemoteSim(Sim):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._description: sim_pb2.SimDescription | None = None

    def describe(self) -> sim_pb2.SimDescription:
        """The first answer is kept, and every episode must open with the same identity."""
        if self._description is None:
            self._description = self.connection.call(
                "orch.v1.Sim/Describe",
                common_pb2.DescribeRequest(),
                sim_pb2.SimDescription,
                _DESCRIBE_TIMEOUT_S,
            )
        return self._description

    def reset(self, reset: sim_pb2.Reset) -> SimEpisode:
        if self.describe().physical:
            self.connection.timeout_s = _OPERATOR_TIMEOUT_S
        return _RemoteSimEpisode(self.connection, self._for_link(reset), self.describe())

    def render(
        self, reset: sim_pb2.Reset, states: Sequence[Vector]
    ) -> Iterator[Mapping[str, Image]]:
        stored = [sim_pb2.SimState(values=state.tolist()) for state in states]
        with closing(
            self.connection.stream("orch.v1.Sim/Render", sim_pb2.RenderResponse)
        ) as stream:
            stream.send(sim_pb2.RenderRequest(reset=self._for_link(reset), states=stored))
            stream.end()
            for _ in states:
                images = stream.receive().images
                yield {camera: values.decode_image(image) for camera, image in images.items()}

    def _for_link(self, reset: sim_pb2.Reset) -> sim_pb2.Reset:
        if self.connection.is_local:
            return reset
        compressed = sim_pb2.Reset(compression=common_pb2.COMPRESSION_ZSTD)
        compressed.MergeFrom(reset)
        return compressed

    def close(self) -> None:
        self.connection.close()


class _RemoteSimEpisode(SimEpisode):
    def __init__(
        self, connection: Connection, reset: sim_pb2.Reset, sim: sim_pb2.SimDescription
    ) -> None:
        self._stream = connection.stream("orch.v1.Sim/Episode", sim_pb2.EpisodeResponse)
        self._closed = threading.Event()
        if sim.heartbeat_s:
            self._stream.shared = True
            threading.Thread(target=self._beat, args=[sim.heartbeat_s], daemon=True).start()
        with ExitStack() as on_error:
            on_error.callback(self.close)
            started = self._stream.ask(sim_pb2.EpisodeRequest(reset=reset), "started").started
            require_same(connection.address, sim.identity, started.identity)
            self.started = wire.decode_started(started)
            on_error.pop_all()

    def step(self, actions: Sequence[Value], delay_s: float = 0.0) -> Sequence[Transition]:
        step = sim_pb2.Step(actions=[values.encode(action) for action in actions], delay_s=delay_s)
        stepped = self._stream.ask(sim_pb2.EpisodeRequest(step=step), "stepped").stepped
        transitions = [wire.decode_transition(each) for each in stepped.transitions]
        ended_early = 0 < len(transitions) < len(actions) and transitions[-1].done
        if len(transitions) != len(actions) and not ended_early:
            raise FaultError(f"{len(actions)} actions got {len(transitions)} transitions.")
        return transitions

    def finish(self) -> Finished:
        request = sim_pb2.EpisodeRequest(finish=sim_pb2.Finish())
        return wire.decode_finished(self._stream.ask(request, "finished").finished)

    def _beat(self, deadline_s: float) -> None:
        while not self._closed.wait(deadline_s / _BEATS_PER_DEADLINE):
            self._stream.send(sim_pb2.EpisodeRequest(heartbeat=sim_pb2.Heartbeat()))

    def close(self) -> None:
        self._closed.set()
        self._stream.close()


class RemotePolicy(Policy):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._description: policy_pb2.PolicyDescription | None = None

    def describe(self) -> policy_pb2.PolicyDescription:
        """The first answer is kept, and every episode must open with the same identity."""
        if self._description is None:
            self._description = self.connection.call(
                "orch.v1.Policy/Describe",
                common_pb2.DescribeRequest(),
                policy_pb2.PolicyDescription,
                _DESCRIBE_TIMEOUT_S,
            )
        return self._description

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        return _RemotePolicyEpisode(self.connection, start, self.describe().identity)

    def close(self) -> None:
        self.connection.close()


class _RemotePolicyEpisode(PolicyEpisode):
    def __init__(
        self, connection: Connection, start: policy_pb2.Start, identity: common_pb2.Identity
    ) -> None:
        self._compress = not connection.is_local
        self._stream = connection.stream("orch.v1.Policy/Act", policy_pb2.ActResponse)
        with ExitStack() as on_error:
            on_error.callback(self.close)
            opened = self._stream.ask(policy_pb2.ActRequest(start=start), "identity")
            require_same(connection.address, identity, opened.identity)
            on_error.pop_all()

    def act(self, observation: Observation) -> Chunk:
        request = policy_pb2.ActRequest()
        wire.fill_observation(request.observation, observation, self._compress)
        return wire.decode_chunk(self._stream.ask(request, "chunk").chunk)

    def close(self) -> None:
        self._stream.close()
