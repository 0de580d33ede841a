"""Whatever turns planned episodes into labelled rows: this machine, or a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing

from orch.analyse.labels import Labeller
from orch.launch.lineup import Lineup
from orch.launch.placement import Placement
from orch.plan.config import SweepConfig
from orch.plan.episodes import Episode
from orch.progress import Progress
from orch.run.rollout import Rollout
from orch.run.runner import Runner
from orch.store.manifest import Manifest
from orch.store.rollouts import stored_episode
from orch.store.schema import StoredEpisode
from orch_common.interfaces import Closeable
from orch_common.v1 import policy_pb2, sim_pb2


class Player(Closeable, ABC):
    sim: sim_pb2.SimDescription
    policies: Mapping[str, policy_pb2.PolicyDescription]

    @abstractmethod
    def play(
        self, episodes: Sequence[Episode], manifest: Manifest, in_order: bool
    ) -> Generator[StoredEpisode, None, None]:
        """Yields each episode as it ends. With `in_order`, they start in the order given."""


class LocalPlayer(Player):
    def __init__(self, placement: Placement, config: SweepConfig, progress: Progress) -> None:
        self._config = config
        self._lineup = Lineup(placement, config.workers, config.timeout, progress)
        try:
            self.sim = self._lineup.sim.describe()
            self.policies = {
                label: each.describe() for label, each in self._lineup.policies.items()
            }
        except BaseException:
            self.close()
            raise

    def play(
        self, episodes: Sequence[Episode], manifest: Manifest, in_order: bool
    ) -> Generator[StoredEpisode, None, None]:
        lineup, config, labeller = self._lineup, self._config, Labeller(manifest)
        runner = Runner(
            lineup.sim,
            lineup.policies,
            manifest.protocol,
            config.workers,
            config.retries,
            lineup.recover,
        )
        with closing(runner.run(episodes, in_order)) as rollouts:
            for rollout in rollouts:
                yield _finished(rollout, labeller)

    def close(self) -> None:
        self._lineup.close()


def _finished(rollout: Rollout, labeller: Labeller) -> StoredEpisode:
    stored = stored_episode(rollout)
    if stored.later_steps is None:
        labeller.label(stored)
    if rollout.chunks:
        stored.row["policy_s"] = rollout.thinking_ms / 1e3
    if (finished := rollout.finished) is not None:
        stored.row |= {"physics_s": finished.physics_s, "rendering_s": finished.rendering_s}
        stored.videos = finished.videos
    return stored
