"""Whether the scripted policy follows its instruction, and what a step of it costs.

python -m benchmarks.scripted {other-task,blank,cost} [--episodes N]
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orch
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import policy_pb2
from tests.scripted.other_tasks import Untold, write_swapped_suite
from tests.support import ROOT

SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
FIRST_HELD_OUT = 25


class Timed(Policy):
    """Adds up the CPU time of a policy in this process, its planning included."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.seconds: list[float] = []

    def describe(self) -> policy_pb2.PolicyDescription:
        return self._policy.describe()

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        began = time.thread_time()
        episode = TimedEpisode(self._policy.start(start), self.seconds)
        self.seconds.append(time.thread_time() - began)
        return episode


class TimedEpisode(PolicyEpisode):
    def __init__(self, episode: PolicyEpisode, seconds: list[float]) -> None:
        self._episode, self._seconds = episode, seconds

    def act(self, observation: Observation) -> Chunk:
        began = time.thread_time()
        chunk = self._episode.act(observation)
        self._seconds.append(time.thread_time() - began)
        return chunk


def in_process() -> Policy:
    sys.path.append(str(ROOT / "services/policy_scripted"))
    from orch_scripted.policy import Options, ScriptedPolicy

    return ScriptedPolicy(Options())


def sweep(folder: Path, episodes: int, **settings: Any) -> Any:
    settings |= {"episodes": episodes, "first_episode": FIRST_HELD_OUT, "workers": 1}
    return orch.sweep(orch.Progress(), out=folder / "run", **settings)


def rates(summary: Any) -> Iterator[str]:
    for score in summary.scores:
        tally = score.tally
        yield f"{score.suite}: {tally.successes}/{tally.scored} on {len(score.tasks)} tasks"


def other_task(folder: Path, episodes: int) -> Iterator[str]:
    suites = [write_swapped_suite(folder / f"other_{suite}", suite) for suite in SUITES]
    options = {"bddl": ",".join(map(str, suites))}
    names = ",".join(suite.name for suite in suites)
    return rates(sweep(folder, episodes, sim_option=options, suite=names))


def blank(folder: Path, episodes: int) -> Iterator[str]:
    return rates(sweep(folder, episodes, policy=Untold(in_process()), suite=",".join(SUITES)))


def cost(folder: Path, episodes: int) -> Iterator[str]:
    for suite in SUITES:
        policy = Timed(in_process())
        run = orch.Run(sweep(folder / suite, episodes, policy=policy, suite=suite).path)
        steps = sum(run.episodes(["num_steps"])["num_steps"].to_pylist())
        mean_ms, longest_ms = 1000 * sum(policy.seconds) / steps, 1000 * max(policy.seconds)
        yield f"{suite}: {mean_ms:.2f} ms a step; longest call {longest_ms:.0f} ms"


def main() -> None:
    checks = {"other-task": other_task, "blank": blank, "cost": cost}
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("check", choices=checks)
    flags.add_argument("--episodes", type=int, default=1, help="for each task")
    arguments = flags.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for line in checks[arguments.check](Path(folder), arguments.episodes):
            print(line, flush=True)


if __name__ == "__main__":
    main()
