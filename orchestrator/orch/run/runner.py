"""Runs many episodes at once, retrying those that were lost."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence

from orch.plan.episodes import Episode, Protocol
from orch.run.loop import Loop
from orch.run.rollout import Rollout
from orch.run.schedule import Schedule, count_lanes
from orch_common.errors import BadInputError, FaultError, SetupError, UnavailableError
from orch_common.interfaces import Policy, Sim
from orch_common.waiting import FOREVER_S

# Lets a dying server be seen to be dead, and a busy one drain, before the next attempt.
_RETRY_PAUSE_S = 0.25
# A server that hangs in every episode would otherwise cost each its time-outs.
MAX_LOST_IN_A_ROW = 10


class Runner:
    """`recover` is given the cause of a loss, and waits until the servers are back, or raises."""

    def __init__(
        self,
        sim: Sim,
        policies: Mapping[str, Policy],
        protocol: Protocol,
        workers: int | None = None,
        retries: int = 0,
        recover: Callable[[str], None] = lambda cause: None,
    ) -> None:
        world = sim.describe()
        wants = [policy.describe() for policy in policies.values()]
        self._loops = {label: Loop(sim, policy, protocol) for label, policy in policies.items()}
        self._workers = workers or world.workers or 1
        self._lanes = count_lanes(world, wants, self._workers)
        self._by_suite = any(each.one_suite_at_a_time for each in wants)
        self._retries = 0 if world.physical else retries
        self._recover = recover
        self._recovering = threading.Lock()
        self._lost_in_a_row = 0

    def run(
        self, episodes: Sequence[Episode], in_order: bool = False
    ) -> Generator[Rollout, None, None]:
        """Yields each episode's rollout as it ends. Closing the generator starts no more.

        Raises SetupError or SwappedError if going on could only give errors or a mixed score.
        """
        phases: dict[str, list[Episode]] = {}
        for episode in episodes:
            phases.setdefault(episode.task.suite if self._by_suite else "", []).append(episode)
        for phase in phases.values():
            schedule = Schedule(phase, None if in_order else self._workers)
            stopped = threading.Event()
            lanes = [self._lane(schedule, stopped) for _ in range(min(self._lanes, len(phase)))]
            try:
                # Alone, it stays on the caller's thread, which windows and OpenGL contexts need.
                yield from lanes[0] if len(lanes) == 1 else _interleave(lanes, stopped)
            finally:
                stopped.set()

    def _lane(self, schedule: Schedule, stopped: threading.Event) -> Iterator[Rollout]:
        while not stopped.is_set() and (episode := schedule.take()):
            yield from self._play(episode, stopped)
            schedule.done(episode)

    def _play(self, episode: Episode, stopped: threading.Event) -> Iterator[Rollout]:
        """Yields the last attempt, even when the servers are then found to be gone for good."""
        for attempt in range(1, self._retries + 2):
            rollout = Rollout(episode, attempt)
            if not self._was_lost(rollout):
                self._lost_in_a_row = 0
                yield rollout
                return
            if stopped.wait(_RETRY_PAUSE_S):
                return
            try:
                with self._recovering:
                    self._recover(str(rollout.error))
            except SetupError:
                yield rollout
                raise
        self._lost_in_a_row += 1
        yield rollout
        if self._lost_in_a_row >= MAX_LOST_IN_A_ROW:
            raise SetupError(
                f"{MAX_LOST_IN_A_ROW} episodes in a row were lost at every attempt. {rollout.error}"
            )

    def _was_lost(self, rollout: Rollout) -> bool:
        """Plays it, and tells whether a lost server ended it."""
        try:
            self._loops[rollout.episode.policy].play(rollout)
        except (UnavailableError, FaultError, BadInputError) as error:
            rollout.error = str(error)
            return isinstance(error, UnavailableError)
        finally:
            rollout.duration_s = time.time() - rollout.began
        return False


def _interleave(lanes: Sequence[Iterator[Rollout]], stopped: threading.Event) -> Iterator[Rollout]:
    # Bounded, so that a slow disk holds the episodes back instead of filling the memory.
    results: queue.Queue[Rollout | BaseException | None] = queue.Queue(4 * len(lanes))

    def drive(lane: Iterator[Rollout]) -> None:
        try:
            for rollout in lane:
                results.put(rollout)
            results.put(None)
        except BaseException as error:  # noqa: BLE001 - raised again on the caller's thread
            results.put(error)

    # Daemons, so that a policy stuck in its own code cannot block Ctrl-C.
    for lane in lanes:
        threading.Thread(target=drive, args=[lane], daemon=True).start()
    try:
        for _ in lanes:
            while (result := results.get(timeout=FOREVER_S)) is not None:
                if isinstance(result, BaseException):
                    raise result
                yield result
    finally:
        # Makes room for each lane's last results, or its thread would hold them for ever.
        stopped.set()
        while not results.empty():
            results.get()
