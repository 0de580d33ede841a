"""A plan, and the episodes that it enumerates."""

import hashlib
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from orch.plan.config import SweepConfig
from orch_common.errors import BadInputError, unknown_name
from orch_common.v1 import sim_pb2

# The condition of an episode whose policy is given the task's own instruction.
TRUE_TEXT = "text"
# Conditions whose instruction is bad on purpose, to show whether a policy listens at all.
BLANK, WRONG = CONTROLS = ("blank", "wrong")
DEFAULT_SUITE = "robosuite"
MAX_EPISODES = 5_000_000


@dataclass(frozen=True, slots=True)
class PlannedTask:
    suite: str
    task_id: int
    name: str
    instruction: str
    max_steps: int
    settle_steps: int
    first_episode: int
    episodes: int

    @property
    def init_indices(self) -> range:
        return range(self.first_episode, self.first_episode + self.episodes)


@dataclass(frozen=True, slots=True)
class Episode:
    policy: str
    task: PlannedTask
    init_index: int
    seed: int
    condition: str
    instruction: str  # exactly as the policy gets it

    @property
    def id(self) -> str:
        return f"{self.policy}/{self._place}/{self.seed}/{self.condition}"

    @property
    def policy_seed(self) -> int:
        """Differs between episodes, and is the same across policies and conditions."""
        digest = hashlib.sha256(f"{self.seed}/{self._place}".encode()).digest()
        return int.from_bytes(digest[:8]) >> 1

    @property
    def _place(self) -> str:
        return f"{self.task.suite}/{self.task.task_id}/{self.init_index}"


@dataclass(frozen=True)
class Protocol:
    """With each task's limits, the rules that decide what a score means."""

    seed: int = 7
    sim_seed: int = 0
    latency: Literal["measured"] | float | None = None


@dataclass(frozen=True)
class Plan:
    policies: tuple[str, ...]
    tasks: tuple[PlannedTask, ...]
    conditions: tuple[str, ...] = (TRUE_TEXT,)

    @property
    def size(self) -> int:
        starts = sum(task.episodes for task in self.tasks)
        return starts * len(self.policies) * len(self.conditions)

    @property
    def suites(self) -> list[str]:
        return list(dict.fromkeys(task.suite for task in self.tasks))

    def episodes(self, seed: int) -> Iterator[Episode]:
        """Each with its task's own instruction; a spoken condition replaces that later."""
        for task in self.tasks:
            for init_index in task.init_indices:
                for condition in self.conditions:
                    for policy in self.policies:
                        yield Episode(policy, task, init_index, seed, condition, task.instruction)


def blinded(episodes: Iterable[Episode]) -> list[Episode]:
    """The episodes of each start in an order that no operator can work out, so not a seeded one."""
    ordered = []
    for _, group in itertools.groupby(episodes, lambda each: (each.task, each.init_index)):
        trial = list(group)
        ordered += random.SystemRandom().sample(trial, len(trial))
    return ordered


def make_plan(
    config: SweepConfig, policies: Sequence[str], suites: Sequence[sim_pb2.Suite]
) -> Plan:
    known = {suite.name: suite for suite in suites}
    names = config.suite or ([DEFAULT_SUITE] if DEFAULT_SUITE in known else list(known))
    for name in names:
        if name not in known:
            raise unknown_name("suite", name, known)
    tasks = [
        _plan_task(config, known[name], task_id)
        for name in names
        for task_id in config.tasks or range(len(known[name].tasks))
    ]
    plan = Plan(tuple(policies), tuple(tasks))
    if not 0 < plan.size <= MAX_EPISODES:
        raise BadInputError(f"A sweep has 1 to {MAX_EPISODES:,} episodes, not {plan.size:,}.")
    return plan


def _plan_task(config: SweepConfig, suite: sim_pb2.Suite, task_id: int) -> PlannedTask:
    if task_id >= len(suite.tasks):
        last = len(suite.tasks) - 1
        raise BadInputError(f"{suite.name} has tasks 0 to {last}, so there is no task {task_id}.")
    task, first = suite.tasks[task_id], config.first_episode
    standard = suite.episodes or 1
    left = min(standard, task.initial_states - first) if task.initial_states else standard
    episodes = config.episodes or max(left, 1)
    if task.initial_states and first + episodes > task.initial_states:
        raise BadInputError(
            f"Task {task_id} of {suite.name} has {task.initial_states} initial states, but "
            f"episodes {first} to {first + episodes - 1} were asked for. "
            "A repeated start is not a new sample."
        )
    max_steps = config.max_steps or task.max_steps or suite.max_steps
    if not max_steps:
        raise BadInputError(f"{suite.name} has no step limit of its own; give --max-steps.")
    return PlannedTask(
        suite.name,
        task_id,
        task.name,
        task.instruction,
        max_steps,
        suite.settle_steps,
        first,
        episodes,
    )
