"""The robot server's overhead per step, and how soon it stops when the orchestrator goes.

Usage: python -m benchmarks.robot
The arm is the tests' MuJoCo arm, behind LeRobot's Robot class. The deadlines are the defaults.
"""

import json
import signal
import tempfile
import time
from pathlib import Path

import numpy as np

import orch
from orch.progress import Progress
from tests.robot.bench import robot
from tests.support import orch_in_background, wait_until

DEFAULTS = {"heartbeat_s": 0.12, "max_action_age_s": 0.5}
STEPS, STOPS = 600, 4


class Sway:
    cameras = ("front",)

    def act(self, seen):
        return [0.3 * np.sin(seen.step / 5), 0]


def overhead(bench, run):
    """From the driver's reading to its next command, less the call to the policy."""
    orch.sweep(Progress(), sim=bench.address, policy=Sway, max_steps=STEPS, out=run)
    steps = orch.Run(run).steps(["time", "info_json", "latency_ms"]).to_pylist()[1:]
    infos = [json.loads(step["info_json"]) for step in steps]
    spent_ms = [
        1e3 * (info["sent_at"] - step["time"]) - step["latency_ms"]
        for step, info in zip(steps, infos, strict=True)
    ]
    median, worst = np.percentile(spent_ms, [50, 99])
    missed = sum(info["missed_deadlines"] for info in infos)
    print(f"overhead at 20 Hz: median {median:.2f} ms, p99 {worst:.2f} ms; {missed} ticks missed")


def time_to_stop_ms(bench, run, ending):
    flags = ["--sim", bench.address, "--policy", "benchmarks.robot:Sway", "--out", run]
    screen = len(bench.operator.screen)
    with orch_in_background("sweep", *flags) as process:
        wait_until(lambda: "Running" in bench.operator.screen[screen:])
        time.sleep(0.5 + np.random.default_rng().uniform(0, 0.05))
        ended_at = time.monotonic()
        process.send_signal(ending)
        holds = wait_until(lambda: [c for c in bench.commands("hold") if c["at"] > ended_at])
    return 1e3 * (holds[0]["at"] - ended_at)


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        robot(lerobot=True, max_steps=10_000, **DEFAULTS) as bench,
    ):
        bench.operator.expect("Serving Sim")
        bench.operator.approve_everything()
        overhead(bench, Path(folder, "overhead"))
        for name, ending in (("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP)):
            times = [
                time_to_stop_ms(bench, Path(folder, f"{name}{n}"), ending) for n in range(STOPS)
            ]
            print(
                f"orchestrator {name}: stop reached the arm in {min(times):.0f}-{max(times):.0f} ms"
            )


if __name__ == "__main__":
    main()
