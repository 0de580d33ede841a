"""Episodes an hour: `orch sweep`, stock LIBERO and vla-eval, one after another on the same cores.

Usage: python -m benchmarks.simulator [SUITE]...

Each runs one task on each core. The others are given the random actions that `orch` took, and must
end where it did. They are timed on a sample of episodes, without their start-up. For `orch` the
whole command counts: start-up, loading, resets, gRPC and logging.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.support import ROOT, orch, rows

SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
TASKS = min(len(os.sched_getaffinity(0)), 10)
STEPS = 100  # about as long as an episode that succeeds


class Work(NamedTuple):
    name: str
    cameras: str
    chunk: int
    episodes: int  # of each task; LIBERO's protocol has 50


class Rival(NamedTuple):
    environment: str
    command: tuple[str, ...]
    episodes: int
    tolerance: float  # of the last state


WORKS = (
    Work("Two cameras, chunks of 7", "agentview,wrist", 7, 50),
    Work("One camera, every step", "agentview", 1, 15),
    Work("No cameras", "", 1, 50),
)
BLIND_STOCK = Rival("services/sim", ("tests.stock.loop", "--no-cameras"), 3, 0)
# With cameras, stock solves once more at a reset, which can change the last bits.
STOCK = Rival("services/sim", ("tests.stock.loop",), 1, 1e-6)
# It always draws both cameras, and rounds actions and states to single precision.
VLA_EVAL = Rival("benchmarks/envs/vla_eval", ("benchmarks.vla_eval_loop",), 1, 1e-4)


def orch_rate(suite, work, run, steps=STEPS):
    options = [f"--policy-option={key}={getattr(work, key)}" for key in ("cameras", "chunk")]
    plan = ["--suite", suite, "--tasks", f"0-{TASKS - 1}", "--episodes", work.episodes]
    plan += ["--workers", TASKS, "--max-steps", steps]
    began = time.perf_counter()
    orch("sweep", "--policy=random", *options, *plan, "--out", run)
    return 3600 * work.episodes * TASKS / (time.perf_counter() - began)


def rival_rate(suite, rival, steps, folder):
    """`steps` are rows of orch's run."""
    module, *flags = rival.command
    command = [sys.executable, "scripts/in_env.py", rival.environment, "-m", module, suite]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    started = []
    for task in range(TASKS):
        own = [
            row for row in steps if row["task_id"] == task and row["init_index"] < rival.episodes
        ]
        np.save(
            file := folder / f"{task}.npy",
            np.reshape([row["action"] for row in own], (-1, STEPS, 7)),
        )
        process = subprocess.Popen([*command, str(task), file, *flags], cwd=ROOT, **pipes)
        started.append((process, own[STEPS - 1]["state"]))
    rate = 0
    for process, expected in started:
        seconds, state = json.loads(process.communicate()[0].splitlines()[-1])
        np.testing.assert_allclose(state, expected, rtol=0, atol=rival.tolerance)
        rate += 3600 / seconds
    return rate


def measure(suite, folder):
    """For each work, episodes an hour of orch, stock and vla-eval."""
    orch_rate(suite, WORKS[0]._replace(episodes=1), folder / "warm-up", steps=8)
    ours = {work: orch_rate(suite, work, folder / work.name) for work in WORKS}
    steps = rows(folder / WORKS[1].name, "steps")
    rivals = (STOCK, BLIND_STOCK, VLA_EVAL)
    stock, blind, vla_eval = (rival_rate(suite, rival, steps, folder) for rival in rivals)
    return {work: (ours[work], stock if work.cameras else blind, vla_eval) for work in WORKS}


def main(suites):
    print(f"| Work on {TASKS} cores | Suite | orch | Stock | Ratio | vla-eval | Ratio |")
    print("|---" * 7 + "|")
    ratios = {work: [] for work in WORKS}
    for suite in suites:
        with tempfile.TemporaryDirectory() as folder:
            rates = measure(suite, Path(folder))
        for work, (ours, *theirs) in rates.items():
            ratios[work].append([ours / each for each in theirs])
            cells = " | ".join(f"{each:,.0f} | {ours / each:.1f}" for each in theirs)
            print(f"| {work.name} | {suite} | {ours:,.0f} | {cells} |", flush=True)
    for work, each in ratios.items():
        means = " | | ".join(f"{statistics.geometric_mean(x):.1f}" for x in zip(*each, strict=True))
        print(f"| {work.name} | geometric mean | | | {means} |")


if __name__ == "__main__":
    main(sys.argv[1:] or SUITES)
