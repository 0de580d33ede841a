"""Times `vla-eval run` for benchmarks/simulator.py. Arguments and output are tests/stock/loop.py's.

This process is its model server, and answers at once. An episode's time runs from its first
observation to the next episode's, which leaves start-up out. Only one camera's frames are sent.
"""

import json
import multiprocessing
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import anyio
import numpy as np
from vla_eval.model_servers.predict import PredictModelServer
from vla_eval.model_servers.serve import serve_async


class Replay(PredictModelServer):
    def __init__(self, actions):
        super().__init__()
        self.actions, self.seen = actions, []

    def predict(self, obs, ctx):
        step = len(self.seen) % len(self.actions)
        self.seen.append((time.perf_counter(), obs["states"].tolist()))
        return {"actions": self.actions[step]}


def evaluate(suite, task_id, steps, port, folder):
    from tests.stock.environment import TASKS

    # isort: split
    import libero.libero
    from libero.libero.benchmark import grab_language_from_filename
    from vla_eval.cli.main import main as vla_eval

    libero.libero.config_file = paths = Path(folder, "libero.yaml")
    paths.write_text(json.dumps(libero.libero.get_default_path_dict()))
    benchmark = {
        "benchmark": "vla_eval.benchmarks.libero.benchmark:LIBEROBenchmark",
        "tasks": [grab_language_from_filename(f"{TASKS[suite][task_id]}.bddl")],
        "episodes_per_task": 2,
        "max_steps": steps,
        "params": {"suite": suite, "env_seed": 0, "send_state": True, "quat_no_antipodal": True},
    }
    config = {"server": {"url": f"ws://127.0.0.1:{port}"}, "benchmarks": [benchmark]}
    (file := Path(folder, "config.yaml")).write_text(json.dumps(config))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.argv = ["vla-eval", "run", "--config", str(file), "--output-dir", folder]
    vla_eval()


async def main(suite, task_id, actions, folder):
    model, steps = Replay(actions), len(actions)
    async with anyio.create_task_group() as group:
        port = await group.start(partial(serve_async, model, "127.0.0.1", 0))
        arguments = (suite, task_id, steps, port, folder)
        client = multiprocessing.get_context("spawn").Process(target=evaluate, args=arguments)
        client.start()
        while client.is_alive() and len(model.seen) <= steps:
            await anyio.sleep(0.2)
        client.kill()
        group.cancel_scope.cancel()
    return model.seen[steps][0] - model.seen[0][0], model.seen[steps - 1][1]


if __name__ == "__main__":
    suite, task_id, file = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(anyio.run(main, suite, int(task_id), np.load(file)[0], folder)))
