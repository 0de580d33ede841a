"""Observations a second that a running Panda policy server answers, through gRPC.

python benchmarks/policy_server.py ADDRESS [--streams 1 16 64]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from orch_common.clients import RemotePolicy
from orch_common.connection import Connection
from orch_common.records import Observation
from orch_common.v1.policy_pb2 import Start
from orch_common.values import Image

INSTRUCTIONS = ("turn on the stove", "pick up the black bowl and place it on the plate")


def episode(policy: RemotePolicy, number: int, steps: int) -> None:
    described, random = policy.describe(), np.random.default_rng(number)
    images = {
        camera.name: Image.of(random.integers(0, 256, (camera.height, camera.width, 3), np.uint8))
        for camera in described.cameras
    }
    suite = next(iter(described.suites), "libero_spatial")
    start = Start(suite=suite, instruction=INSTRUCTIONS[number % 2], seed=number)
    with closing(policy.start(start)) as opened:
        for _ in range(steps):
            opened.act(Observation(random.normal(size=8), images))


def rate(policy: RemotePolicy, streams: int, steps: int) -> float:
    began = time.perf_counter()
    with ThreadPoolExecutor(streams) as pool:
        list(pool.map(lambda number: episode(policy, number, steps), range(streams)))
    return streams * steps / (time.perf_counter() - began)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("--streams", type=int, nargs="+", default=[1, 16, 64])
    parser.add_argument("--steps", type=int, default=20)
    arguments = parser.parse_args()
    with closing(RemotePolicy(Connection(arguments.address))) as remote:
        for count in arguments.streams:
            first, second = (rate(remote, count, arguments.steps) for _ in range(2))
            print(f"{count:3} streams: {first:6.1f} obs/s cold, {second:6.1f} warm", flush=True)
