"""Episodes an hour: `orch sweep` against stock LIBERO, one after the other on the same cores.

Usage: python -m benchmarks.simulator [SUITE]...

Both run one task on each core with random actions. Stock draws both cameras at every step whenever
it has cameras, as the published loops do, and its start-up is not counted. For `orch` the whole
command is: start-up, loading, resets, gRPC and logging.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from tests.support import ROOT, orch

SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
CORES = len(os.sched_getaffinity(0))
TASKS = min(CORES, 10)
STEPS = 100  # about as long as an episode that succeeds


class Work(NamedTuple):
    name: str
    cameras: str
    chunk: int
    episodes: int  # for each core


WORKS = (
    Work("Two cameras, chunks of 7", "agentview,wrist", 7, 10),
    Work("One camera, every step", "agentview", 1, 5),
    Work("No cameras", "", 1, 20),
)


def stock_rate(suite, cameras):
    episodes = 1 if cameras else 2
    command = [sys.executable, "scripts/in_env.py", "services/sim", "-m", "tests.stock.loop", suite]
    processes = [
        subprocess.Popen(
            [*command, *map(str, (core % TASKS, episodes, STEPS, int(cameras)))],
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        for core in range(CORES)
    ]
    return sum(3600 / float(process.communicate()[0].split()[-1]) for process in processes)


def orch_rate(suite, work, steps=STEPS):
    episodes = min(50, work.episodes * CORES // TASKS)
    options = [f"--policy-option={key}={getattr(work, key)}" for key in ("cameras", "chunk")]
    plan = ["--suite", suite, "--tasks", f"0-{TASKS - 1}", "--episodes", episodes]
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        orch("sweep", "--policy=random", *options, *plan, "--max-steps", steps, "--out", folder)
        return 3600 * episodes * TASKS / (time.perf_counter() - began)


def main(suites):
    print(f"| Work on {CORES} cores | Suite | Stock | orch | Ratio |\n|---|---|---|---|---|")
    ratios = {work: [] for work in WORKS}
    for suite in suites:
        orch_rate(suite, WORKS[0]._replace(episodes=1), steps=8)  # fills the caches
        stock = {cameras: stock_rate(suite, cameras) for cameras in (True, False)}
        for work in WORKS:
            theirs, ours = stock[bool(work.cameras)], orch_rate(suite, work)
            ratios[work].append(ours / theirs)
            row = f"| {work.name} | {suite} | {theirs:.0f} | {ours:.0f} | {ours / theirs:.1f} |"
            print(row, flush=True)
    for work, each in ratios.items():
        print(f"| {work.name} | geometric mean | | | {statistics.geometric_mean(each):.1f} |")


if __name__ == "__main__":
    main(sys.argv[1:] or SUITES)
