"""Speed and memory of the in-process loop, each case in a process of its own.

Usage: python benchmarks/sdk_loop.py [SCENARIOS STEPS [custom]]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import orch
from orch import EvalRunner, Ruleset, Scenario, State, StepOutcome

CASES = ["1 100000", "1 1000000", "1000 1000", "10000 5", "100 1000 custom"]


class Counter:
    def reset(self, scenario: Scenario) -> State:
        self.position = 0
        return {"position": 0}

    def step(self, action: int, scenario: Scenario) -> StepOutcome:
        self.position += action
        done = self.position >= scenario.max_steps
        metrics = {"share": self.position / scenario.max_steps}
        return StepOutcome({"position": self.position}, "goal" if done else "on", "", done, metrics)


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(scenarios: int, steps: int, custom: bool) -> None:
    rules = [orch.require_outcome("goal"), orch.require_metric("share", "<=", 1)]
    rules += [orch.custom_rule(lambda episode: all(log.action for log in episode.logs))] * custom
    runner = EvalRunner(
        {"forward": lambda state: 1},
        [Scenario(f"s{n}", {"n": n}, steps) for n in range(scenarios)],
        ruleset=Ruleset(rules),
        environment=Counter(),
    )
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        report = runner.run(folder, orch.Progress())
        run_s, run_mb = time.perf_counter() - began, peak_mb()
        report.save(folder)
        save_s = time.perf_counter() - began - run_s
        files = len(list(Path(folder).rglob("*.parquet")))
    assert report.policy_summary["forward"]["success_rate"] == 1
    print(
        f"{scenarios:,} x {steps:,} steps{', custom rule' * custom}: {run_s:.1f} s, "
        f"{scenarios * steps / run_s:,.0f} steps/s, {run_mb:.0f} MB, {files} parquet files; "
        f"save {save_s:.1f} s, {peak_mb():.0f} MB"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(int(sys.argv[1]), int(sys.argv[2]), "custom" in sys.argv)
    else:
        for case in CASES:
            subprocess.run([sys.executable, __file__, *case.split()], check=True)
