"""Milliseconds a frame, drawn our way and MuJoCo's, along an episode of the scripted policy.

Usage: python scripts/in_env.py services/sim -m benchmarks.frames
"""

import time
from contextlib import closing

import numpy as np

from orch_sim.drawing import checked
from orch_sim.sim import PandaSim
from tests.services.sim.helpers import BOTH_CAMERAS, MAIN_SUITES, scripted_snapshots, start

STRETCHES = 4  # spread evenly over the episode
FRAMES = 3  # timed in each, after one that is not


def milliseconds(sim, reset, stretches, fast):
    sim.checker.trusted, times = fast, []
    for states in stretches:
        with closing(sim.render(reset, states)) as frames:
            next(frames)
            began = time.process_time()
            times.append((len(list(frames)), time.process_time() - began))
    count, seconds = np.sum(times, axis=0)
    return 1000 * seconds / count


def main():
    checked._FIRST_CHECKS = ()  # They happen once in a worker's life.
    sim = PandaSim()
    print("| Suite | Camera | MuJoCo | orch | Ratio |\n|---|---|---|---|---|")
    for suite in MAIN_SUITES:
        states = [each.sim_state for each in scripted_snapshots(sim, start(suite))[0]]
        stretches = [
            part[len(part) // 2 :][: FRAMES + 1] for part in np.array_split(states, STRETCHES)
        ]
        for camera in BOTH_CAMERAS:
            reset = start(suite, cameras=[camera])
            milliseconds(sim, reset, stretches, True)  # The driver compiles its shaders.
            ours, theirs = (milliseconds(sim, reset, stretches, fast) for fast in (True, False))
            print(f"| {suite} | {camera.name} | {theirs:.0f} | {ours:.0f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
