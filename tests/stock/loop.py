"""Times stock LIBERO on random actions, for benchmarks/simulator.py. Prints seconds an episode.

Importing, building the environment and compiling its controller are left out of that time.
"""

import sys
import time

import numpy as np

from tests.stock.environment import StockTask


def main(suite, task_id, episodes, steps, cameras):
    task, generator = StockTask(suite, task_id, cameras), np.random.default_rng(7)
    task.env.step(generator.uniform(-1, 1, 7))
    began = time.perf_counter()
    for index in range(episodes):
        task.start(index)
        task.settle()
        for _ in range(steps):
            task.env.step(generator.uniform(-1, 1, 7))
    return (time.perf_counter() - began) / episodes


if __name__ == "__main__":
    print(main(sys.argv[1], *map(int, sys.argv[2:])))
