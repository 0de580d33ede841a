"""Which episode starts next, and how many run at once."""

import itertools
import threading
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Sequence

from orch.plan.episodes import Episode
from orch_common.v1 import policy_pb2, sim_pb2

MAX_LANES = 512


class Schedule:
    """Keeps `workers` tasks going side by side, so that each worker can stay with one task.

    With `workers` None, episodes start strictly in the order given.
    """

    def __init__(self, episodes: Iterable[Episode], workers: int | None) -> None:
        self._workers = workers
        self._waiting: dict[Hashable, deque[Episode]] = {}
        for episode in episodes:
            self._waiting.setdefault(self._group(episode), deque()).append(episode)
        self._running: Counter[Hashable] = Counter()
        self._lock = threading.Lock()

    def take(self) -> Episode | None:
        with self._lock:
            if not self._waiting:
                return None
            current = itertools.islice(self._waiting, self._workers)
            group = min(current, key=self._running.__getitem__)
            self._running[group] += 1
            episode = self._waiting[group].popleft()
            if not self._waiting[group]:
                del self._waiting[group]
            return episode

    def done(self, episode: Episode) -> None:
        with self._lock:
            self._running[self._group(episode)] -= 1

    def _group(self, episode: Episode) -> Hashable:
        return self._workers and (episode.task.suite, episode.task.task_id)


def count_lanes(
    sim: sim_pb2.SimDescription, policies: Sequence[policy_pb2.PolicyDescription], workers: int
) -> int:
    """Twice what either side handles at once, so that each has work while the other is busy."""
    wanted = 2 * max(workers, *(policy.batch_size for policy in policies))
    limits = [sim.max_episodes, int(sim.physical), *(policy.max_episodes for policy in policies)]
    return min(wanted, MAX_LANES, *(limit for limit in limits if limit))
