"""The orchestrator alone: start-up, relaying frames, many episodes at once, and very long runs.

Usage: python -m benchmarks.orchestrator [start|relay|scale]...
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

import orch
from orch.analyse.timing import time_spent
from orch.store.writer import RunWriter
from orch_common.adapter import as_policy
from orch_common.servicers import PolicyServicer, SimServicer
from orch_common.values import Image
from tests import support
from tests.toy import LineEpisode, LineSim

FRAME = Image.of(np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8))
CAMERAS = ("agentview", "wrist")
EPISODES = 100_000


class InstantSim(LineSim):
    """Sends two full-size frames a step, and does next to nothing else."""

    def describe(self):
        description = super().describe()
        del description.cameras[:]
        for name in CAMERAS:
            description.cameras.add(name=name, height=256, width=256)
        for task in description.suites[0].tasks:
            task.initial_states = 0
        return description

    def reset(self, reset):
        return InstantEpisode(1e6 + reset.init_index, (), 0)


class InstantEpisode(LineEpisode):
    def snapshot(self, draw):
        snapshot = super().snapshot(False)
        snapshot.observation.images = dict.fromkeys(CAMERAS, FRAME) if draw else {}
        return snapshot


class InstantPolicy:
    cameras = CAMERAS

    def act(self, seen):
        return [1, 0]


def serve(folder):
    sim, policy = SimServicer(InstantSim()), PolicyServicer(as_policy(InstantPolicy))
    with support.serving(sim, f"unix:{folder}/s"), support.serving(policy, f"unix:{folder}/p"):
        sys.stdin.read()


@contextmanager
def timed(label):
    began = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - began:.2f} s", flush=True)


def start(folder):
    for arguments in (["--help"], ["sweep", "--suite", "libero_10", "--dry-run"]):
        seconds = []
        for _ in range(5):
            began = time.perf_counter()
            support.orch(*arguments)
            seconds.append(time.perf_counter() - began)
        print(f"orch {' '.join(arguments)}: {statistics.median(seconds):.2f} s")
    for suite in ("robosuite", "libero_spatial"):
        flags = ["--suite", suite, "--tasks", 0, "--episodes", 1, "--max-steps", 1]
        began = time.time()
        support.orch("sweep", *flags, "--out", folder / suite)
        [row] = orch.Run(folder / suite).episodes().to_pylist()
        print(f"first step on {suite}: {row['started_at'] + row['duration_s'] - began:.2f} s")
    with timed("orch sweep, all defaults"):
        support.orch("sweep", "--out", folder / "default")


def relay(folder):
    """The orchestrator has one core. The servers, which use more time than it, have the others."""
    command = [sys.executable, "-m", "benchmarks.orchestrator", "--serve", folder]
    own, *others = cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, others or cores)
        stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
        os.sched_setaffinity(0, [own])
        support.wait_until((folder / "p").exists)
        servers = {"sim": f"unix:{folder}/s", "policy": f"unix:{folder}/p", "tasks": 0}
        for lanes, episodes, steps in ((8, 8, 10), (8, 16, 300), (256, 256, 30)):
            cpu_s, began = time.process_time(), time.perf_counter()
            out = folder / f"relay-{lanes}-{steps}"
            size = {"workers": lanes // 2, "episodes": episodes, "max_steps": steps}
            assert orch.sweep(orch.Progress(), out=out, **servers, **size).complete
            cpu_s, wall_s = time.process_time() - cpu_s, time.perf_counter() - began
            memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            if steps > 10:  # the first pass only warms up
                print(
                    f"{at_once(out)} episodes at once: {episodes * steps / cpu_s:,.0f} "
                    f"observations per CPU second, {episodes * steps / wall_s:,.0f} per second, "
                    f"{memory_mb} MB"
                )


def at_once(run):
    began, took = (
        np.array(c) for c in orch.Run(run).episodes(["started_at", "duration_s"]).columns
    )
    return max(((began <= instant) & (instant < began + took)).sum() for instant in began)


def scale(folder):
    """A run as a cluster would leave it: 100,000 episodes in 5,000 pairs of files."""
    settings = {"sim": InstantSim(), "policy": "random", "tasks": 0, "max_steps": 2}
    seed = orch.sweep(orch.Progress(), episodes=1, out=folder / "seed", **settings)
    [template] = orch.Run(seed.path).each_episode()
    run = folder / "long"
    with RunWriter(run, seed.manifest) as writer:
        for index in range(EPISODES):
            own = {"init_index": index, "start_hash": str(index), "physics_s": 1e-3}
            own["episode_id"] = f"random/line/0/{index}/7/text"
            writer.add(type(template)(template.row | own, template.steps))
            if index % 20 == 19:
                writer.commit()
    with timed(f"plan {EPISODES:,} episodes"):
        assert len(list(orch.preview(episodes=EPISODES, **settings).plan.episodes(7))) == EPISODES
    with timed("resume with one left, and summarise"):
        assert orch.sweep(
            orch.Progress(), episodes=EPISODES + 1, out=run, resume=True, **settings
        ).complete
    with timed("summarise"):
        orch.summarise(orch.Run(run))
        time_spent(orch.Run(run))


def main(arguments):
    if arguments[:1] == ["--serve"]:
        return serve(arguments[1])
    with tempfile.TemporaryDirectory() as folder:
        for part in (start, relay, scale):
            if part.__name__ in arguments or not arguments:
                part(Path(folder))
    return None


if __name__ == "__main__":
    main(sys.argv[1:])
