"""A Sim or Policy object behind its gRPC service."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import ClassVar

import numpy as np
from google.protobuf.descriptor import ServiceDescriptor

from orch_common import values, wire
from orch_common.errors import BadInputError
from orch_common.interfaces import Closeable, Policy, Sim, SimEpisode
from orch_common.v1 import common_pb2, policy_pb2, sim_pb2


class Servicer(Closeable):
    """Has one method for each call of `service`, named in lower case.

    A method takes the request, or an iterator of them, and returns or yields messages, which may
    already be serialised. The errors of `orch_common.errors` become the matching status codes.
    """

    service: ClassVar[ServiceDescriptor]


class SimSession(Closeable):
    """The simulator's side of one Episode stream."""

    def __init__(self, sim: Sim, identity: common_pb2.Identity) -> None:
        self._sim = sim
        self._identity = identity
        self._episode: SimEpisode | None = None
        self._compress = False
        self._done = False
        self.finished = False

    def answer_all(
        self, requests: Iterable[sim_pb2.EpisodeRequest]
    ) -> Iterator[sim_pb2.EpisodeResponse]:
        for request in requests:
            yield self.answer(request)
            if self.finished:
                return

    def answer(self, request: sim_pb2.EpisodeRequest) -> sim_pb2.EpisodeResponse:
        kind = request.WhichOneof("kind")
        if kind == "reset" and self._episode is None:
            return self._reset(request.reset)
        if kind == "step" and self._episode is not None and not self._done:
            return self._step(self._episode, request.step)
        if kind == "finish" and self._episode is not None:
            self.finished = self._done = True
            return sim_pb2.EpisodeResponse(finished=wire.encode_finished(self._episode.finish()))
        raise BadInputError(
            f"An episode is one reset, then steps until it is done, then finish; "
            f"{kind or 'an empty request'} is out of place."
        )

    def _reset(self, reset: sim_pb2.Reset) -> sim_pb2.EpisodeResponse:
        self._compress = reset.compression == common_pb2.COMPRESSION_ZSTD
        self._episode = self._sim.reset(reset)
        response = sim_pb2.EpisodeResponse(started=sim_pb2.Started(identity=self._identity))
        wire.fill_started(response.started, self._episode.started, self._compress)
        return response

    def _step(self, episode: SimEpisode, step: sim_pb2.Step) -> sim_pb2.EpisodeResponse:
        transitions = episode.step(wire.decode_actions(step.actions), step.delay_s)
        self._done = transitions[-1].done
        response = sim_pb2.EpisodeResponse()
        for each in transitions:
            wire.fill_transition(response.stepped.transitions.add(), each, self._compress)
        return response

    def close(self) -> None:
        if self._episode is not None:
            self._episode.close()


def render_responses(sim: Sim, request: sim_pb2.RenderRequest) -> Iterator[sim_pb2.RenderResponse]:
    compress = request.reset.compression == common_pb2.COMPRESSION_ZSTD
    states = [np.array(state.values[:], np.float64) for state in request.states]
    for frames in sim.render(request.reset, states):
        images = {
            camera: values.encode_image(image.compress() if compress else image)
            for camera, image in frames.items()
        }
        yield sim_pb2.RenderResponse(images=images)


class SimServicer(Servicer):
    service = sim_pb2.DESCRIPTOR.services_by_name["Sim"]

    def __init__(self, sim: Sim) -> None:
        self._sim = sim
        self._description = sim.describe()

    def describe(self, request: common_pb2.DescribeRequest) -> sim_pb2.SimDescription:
        return self._description

    def episode(
        self, requests: Iterator[sim_pb2.EpisodeRequest]
    ) -> Iterator[sim_pb2.EpisodeResponse]:
        with closing(SimSession(self._sim, self._description.identity)) as session:
            yield from session.answer_all(requests)

    def render(self, request: sim_pb2.RenderRequest) -> Iterator[sim_pb2.RenderResponse]:
        return render_responses(self._sim, request)

    def close(self) -> None:
        self._sim.close()


class PolicyServicer(Servicer):
    service = policy_pb2.DESCRIPTOR.services_by_name["Policy"]

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._description = policy.describe()

    def describe(self, request: common_pb2.DescribeRequest) -> policy_pb2.PolicyDescription:
        return self._description

    def act(self, requests: Iterator[policy_pb2.ActRequest]) -> Iterator[policy_pb2.ActResponse]:
        first = next(requests, None)
        if first is None:
            return
        if not first.HasField("start"):
            raise BadInputError("A stream must begin with a start.")
        with closing(self._policy.start(first.start)) as episode:
            yield policy_pb2.ActResponse(identity=self._description.identity)
            for request in requests:
                if not request.HasField("observation"):
                    raise BadInputError("After its start, a stream takes only observations.")
                chunk = episode.act(wire.decode_observation(request.observation))
                yield policy_pb2.ActResponse(chunk=wire.encode_chunk(chunk))

    def close(self) -> None:
        self._policy.close()
