"""Times stock LIBERO for benchmarks/simulator.py, on actions saved as episodes x steps x 7.

Prints seconds an episode, then the first episode's state before its last action. Importing,
building the environment and compiling its controller are left out of that time.
"""

import json
import sys
import time

import numpy as np

from tests.stock.environment import StockTask
from tests.stock.record import state_of


def main(suite, task_id, episodes, cameras):
    task, states = StockTask(suite, task_id, cameras), []
    task.env.step(episodes[0, 0])
    began = time.perf_counter()
    for index, actions in enumerate(episodes):
        task.start(index)
        task.settle()
        states.append([state_of(task.env.step(action)[0]) for action in actions][-2])
    return (time.perf_counter() - began) / len(episodes), states[0].tolist()


if __name__ == "__main__":
    suite, task_id, file, *flags = sys.argv[1:]
    print(json.dumps(main(suite, int(task_id), np.load(file), "--no-cameras" not in flags)))
