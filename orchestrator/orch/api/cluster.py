"""Plays episodes on a Ray cluster. Ray schedules, retries and scales; only rows come back."""

import contextlib
import itertools
import logging
import os
import signal
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import ray

from orch.api.players import LocalPlayer, Player
from orch.launch.placement import Placement
from orch.plan.config import SweepConfig
from orch.plan.episodes import Episode
from orch.plan.targets import DEFAULT_POLICY
from orch.progress import Progress
from orch.store.manifest import Manifest
from orch.store.schema import StoredEpisode
from orch_common.clients import require_same
from orch_common.errors import BadInputError, OrchError, SetupError
from orch_common.v1 import policy_pb2, sim_pb2

# Episodes of one task that a worker takes at a time: enough to repay loading the scene.
_MAX_BATCH = 10
# More than the cluster can run, so that the autoscaler sees demand and no worker idles.
_BATCHES_PER_CPU = 4


@dataclass(frozen=True)
class _Job:
    key: str
    placement: Placement
    config: SweepConfig
    folder: Path


class ClusterPlayer(Player):
    def __init__(self, placement: Placement, config: SweepConfig, progress: Progress) -> None:
        for target in placement.policies:
            if target.kind == "service" and target.name != DEFAULT_POLICY:
                raise BadInputError(
                    f"Every Ray worker would load its own {target.name}. Start its server on a "
                    "GPU node, and give that address as --policy."
                )
        one_worker = config.model_copy(update={"workers": 1})
        self._job = _Job(uuid4().hex, placement, one_worker, Path.cwd())
        self._max_workers, self._retries = config.workers, config.retries
        self._connected_here = not ray.is_initialized()
        if self._connected_here:
            _connect(str(config.ray))
        nodes = sum(node["Alive"] for node in ray.nodes())
        progress.say(f"Ray: {nodes} nodes with {self._cpus()} CPUs at {config.ray}")
        try:
            sim, policies = _result(self._remote(_describe).remote(self._job))
            self.sim = sim_pb2.SimDescription.FromString(sim)
            if self.sim.physical:
                raise BadInputError("A real robot runs one episode at a time; leave out --ray.")
        except BaseException:
            self.close()
            raise
        self.sim.workers = self._max_workers or self._cpus()
        parse = policy_pb2.PolicyDescription.FromString
        self.policies = {label: parse(each) for label, each in policies.items()}

    def play(
        self, episodes: Sequence[Episode], manifest: Manifest, in_order: bool
    ) -> Generator[StoredEpisode, None, None]:
        shared = ray.put(self._job), ray.put(manifest)
        play = self._remote(_play)
        running: list[Any] = []
        size = max(min(_MAX_BATCH, len(episodes) // self._window()), 1)
        by_suite = any(each.one_suite_at_a_time for each in self.policies.values())
        try:
            for _, phase in itertools.groupby(episodes, lambda each: by_suite and each.task.suite):
                batches = _batches(list(phase), size)
                while True:
                    room = max(self._window() - len(running), 0)
                    running += [play.remote(*shared, b) for b in itertools.islice(batches, room)]
                    if not running:
                        break
                    [done], running = ray.wait(running)
                    yield from _result(done)
        finally:
            for batch in running:
                ray.cancel(batch, force=True)

    def close(self) -> None:
        if self._connected_here:
            ray.shutdown()

    def _cpus(self) -> int:
        return max(int(ray.cluster_resources().get("CPU", 0)), 1)

    def _window(self) -> int:
        return self._max_workers or _BATCHES_PER_CPU * self._cpus()

    def _remote(self, function: Any) -> Any:
        return ray.remote(num_cpus=1, max_retries=self._retries)(function)


def _connect(address: str) -> None:
    if address == "local":  # Ray would start a cluster, with ports open to the network
        raise BadInputError("--ray joins a running cluster. On one machine, leave it out.")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise SetupError(f"Cannot join the Ray cluster at {address}: {error}") from error
    # Ray has put in its own handler, which exits without a word on how to resume.
    if signal.getsignal(signal.SIGTERM) != on_sigterm:
        signal.signal(signal.SIGTERM, on_sigterm)


def _batches(episodes: Sequence[Episode], size: int) -> Iterator[list[Episode]]:
    for _, of_task in itertools.groupby(episodes, lambda each: each.task):
        group = list(of_task)
        yield from (group[first : first + size] for first in range(0, len(group), size))


def _result(reference: Any) -> Any:
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, OrchError):
            raise cause from None
        raise SetupError(f"Ray gave up on a batch of episodes: {error}") from error


# In a Ray worker: its servers, kept from batch to batch. They die with the worker.
_players: dict[str, LocalPlayer] = {}


def _player(job: _Job) -> LocalPlayer:
    if job.key not in _players:
        while _players:
            _players.popitem()[1].close()
        with contextlib.suppress(OSError):  # where it is shared, relative paths work as at home
            os.chdir(job.folder)
        _players[job.key] = LocalPlayer(job.placement, job.config, Progress())
    return _players[job.key]


def _describe(job: _Job) -> tuple[bytes, dict[str, bytes]]:
    player = _player(job)
    policies = {label: each.SerializeToString() for label, each in player.policies.items()}
    return player.sim.SerializeToString(), policies


def _play(job: _Job, manifest: Manifest, episodes: Sequence[Episode]) -> list[StoredEpisode]:
    player, node = _player(job), f"Ray node {ray.util.get_node_ip_address()}"
    require_same(node, manifest.sim_description().identity, player.sim.identity)
    for label, policy in player.policies.items():
        require_same(node, manifest.policy_description(label).identity, policy.identity)
    return [each.in_memory() for each in player.play(episodes, manifest, in_order=True)]
