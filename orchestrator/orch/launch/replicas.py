"""Several equal servers as one Sim or Policy. Each episode goes to the least busy that is up."""

import random
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from orch_common.errors import BadInputError, SetupError, UnavailableError
from orch_common.identity import identity_changes
from orch_common.interfaces import Policy, PolicyEpisode, Sim, SimEpisode
from orch_common.records import Chunk, Finished, Observation, Transition
from orch_common.v1 import policy_pb2, sim_pb2
from orch_common.values import Value

Server = TypeVar("Server", Sim, Policy)
Opened = TypeVar("Opened")

_REST_S = 5.0  # before a replica that was lost is preferred again


@dataclass
class _Replica(Generic[Server]):
    server: Server
    capacity: int
    open: int = 0
    rests_until: float = 0.0


class _Balancer(Generic[Server]):
    def __init__(self, servers: Sequence[Server], capacities: Sequence[int]) -> None:
        first, *others = (server.describe().identity for server in servers)
        for other in others:
            if changes := identity_changes(first, other):
                raise BadInputError(f"Replicas must be equal, but differ: {'; '.join(changes)}.")
        self._replicas: list[_Replica[Server]] = list(map(_Replica, servers, capacities))
        # Balancers in other processes cannot see this one, so they must not all favour the first.
        random.shuffle(self._replicas)
        self._lock = threading.Lock()

    def open(self, begin: Callable[[Server], Opened]) -> tuple[Opened, Callable[[], None]]:
        """What `begin` opened, and what to call once that has been closed."""
        tries = len(self._replicas)
        while True:
            replica = self._take()
            try:
                return begin(replica.server), lambda: self._give_back(replica)  # noqa: B023
            except BaseException as error:
                self._give_back(replica)
                if not isinstance(error, UnavailableError):
                    raise
                replica.rests_until = time.monotonic() + _REST_S
                if not (tries := tries - 1):
                    raise SetupError(f"No replica answers. The last one tried: {error}") from error

    def _take(self) -> _Replica[Server]:
        now = time.monotonic()
        with self._lock:
            replica = min(self._replicas, key=lambda r: (r.rests_until > now, r.open / r.capacity))
            replica.open += 1
        return replica

    def _give_back(self, replica: _Replica[Server]) -> None:
        with self._lock:
            replica.open -= 1


def _total_limit(limits: Sequence[int]) -> int:
    return sum(limits) if all(limits) else 0


class SimReplicas(Sim):
    def __init__(self, sims: Sequence[Sim]) -> None:
        described = [sim.describe() for sim in sims]
        if described[0].physical:
            raise BadInputError("Real robots are not replicas of each other; give one --sim.")
        workers = [each.workers or 1 for each in described]
        self._balancer = _Balancer(sims, workers)
        self._description = sim_pb2.SimDescription()
        self._description.CopyFrom(described[0])
        self._description.workers = sum(workers)
        self._description.max_episodes = _total_limit([each.max_episodes for each in described])

    def describe(self) -> sim_pb2.SimDescription:
        return self._description

    def reset(self, reset: sim_pb2.Reset) -> SimEpisode:
        return _CountedSimEpisode(*self._balancer.open(lambda sim: sim.reset(reset)))


class _CountedSimEpisode(SimEpisode):
    def __init__(self, episode: SimEpisode, closed: Callable[[], None]) -> None:
        self._episode, self._closed, self.started = episode, closed, episode.started

    def step(self, actions: Sequence[Value], delay_s: float = 0.0) -> Sequence[Transition]:
        return self._episode.step(actions, delay_s)

    def finish(self) -> Finished:
        return self._episode.finish()

    def close(self) -> None:
        self._episode.close()
        self._closed()


class PolicyReplicas(Policy):
    def __init__(self, policies: Sequence[Policy]) -> None:
        described = [policy.describe() for policy in policies]
        batches = [each.batch_size or 1 for each in described]
        self._balancer = _Balancer(policies, batches)
        self._description = policy_pb2.PolicyDescription()
        self._description.CopyFrom(described[0])
        self._description.batch_size = sum(batches)
        self._description.max_episodes = _total_limit([each.max_episodes for each in described])

    def describe(self) -> policy_pb2.PolicyDescription:
        return self._description

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        return _CountedPolicyEpisode(*self._balancer.open(lambda policy: policy.start(start)))


class _CountedPolicyEpisode(PolicyEpisode):
    def __init__(self, episode: PolicyEpisode, closed: Callable[[], None]) -> None:
        self._episode, self._closed = episode, closed

    def act(self, observation: Observation) -> Chunk:
        return self._episode.act(observation)

    def close(self) -> None:
        self._episode.close()
        self._closed()
