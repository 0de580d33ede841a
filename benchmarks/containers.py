"""Sweeps through containers against the same sweeps without Docker, in alternation.

Usage: docker compose up --wait && python benchmarks/containers.py

Both sides' servers are running and warm, so only the path between them differs. The containers are
paused while the other side runs, so that their health checks count against them alone.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orch
from orch.launch.compose import find_containers
from orch.launch.servers import Servers
from orch.plan.targets import Target

TASKS = {"suite": "libero_object", "tasks": "0,1"}
CASES: dict[str, dict[str, Any]] = {
    "scripted, no cameras": {"episodes": 8},
    "two cameras, chunks of 7": {
        "policy": "random",
        "policy_option": {"chunk": 7, "cameras": "agentview,wrist"},
        "episodes": 2,
        "max_steps": 210,
    },
}


def seconds(case: Mapping[str, Any], sim: str, policy: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        settings = {"sim": sim, "policy": policy, **TASKS, **case}
        orch.sweep(orch.Progress(), out=Path(folder, "run"), **settings)
        return time.perf_counter() - began


@contextmanager
def paused(ids: list[str]) -> Iterator[None]:
    subprocess.run(["docker", "pause", *ids], check=True, stdout=subprocess.DEVNULL)
    try:
        yield
    finally:
        subprocess.run(["docker", "unpause", *ids], check=True, stdout=subprocess.DEVNULL)


def main(rounds: int) -> None:
    containers = {name: each for name, each in find_containers().items() if each.is_up}
    if not {"sim", "policy"} <= containers.keys():
        raise SystemExit("Run `docker compose up --wait` first.")
    inside = containers["sim"].address, containers["policy"].address
    with Servers(orch.Progress()) as servers:
        local = [servers.connect(Target("service", name)).address for name in ("sim", "scripted")]
        servers.wait()
        for name, case in CASES.items():
            pairs = []
            for _ in range(rounds + 1):
                with paused([each.id for each in containers.values()]):
                    without = seconds(case, *local)
                pairs.append((without, seconds(case, *inside)))
            report(name, pairs[1:])  # the first round loads the tasks


def report(name: str, pairs: list[tuple[float, float]]) -> None:
    without, within = map(statistics.median, zip(*pairs, strict=True))
    ratios = [local / docker for local, docker in pairs]
    print(
        f"{name}: {without:.2f} s without Docker, {within:.2f} s in containers; throughput "
        f"{statistics.median(ratios):.0%} ({min(ratios):.0%} to {max(ratios):.0%})"
    )


if __name__ == "__main__":
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--rounds", type=int, default=5)
    main(flags.parse_args().rounds)
