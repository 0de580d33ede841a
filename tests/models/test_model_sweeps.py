"""The model servers on tiny checkpoints, as a user runs them."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from orch.launch.servers import Servers
from orch.plan.config import SweepConfig
from orch.plan.targets import policy_targets
from orch.progress import Progress
from orch.store.reader import Run
from orch_common.assets import libero_assets
from orch_common.clients import RemotePolicy
from orch_common.connection import Connection
from orch_common.interfaces import PolicyEpisode
from orch_common.records import Chunk
from tests.support import ROOT, orch, rows

pytestmark = [pytest.mark.heavy, pytest.mark.opengl]

WRITE_OPENVLA = """
import pathlib, sys
from orch_openvla.random_checkpoint import write_checkpoint
for seed, suite in enumerate(["libero_object", "libero_goal"]):
    write_checkpoint(pathlib.Path(sys.argv[1], suite), suites=[suite], seed=seed)
"""
WRITE_LEROBOT = """
import pathlib, sys
from orch_vlajepa.random_checkpoint import write_act, write_vla_jepa
write_act(pathlib.Path(sys.argv[1], "act"))
write_vla_jepa(pathlib.Path(sys.argv[1], "vla_jepa"))
"""


def in_env(folder, *arguments):
    command = [sys.executable, "scripts/in_env.py", folder, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def sweep(run, *flags, suite="libero_object", episodes=2, steps=8):
    plan = ["--suite", suite, "--tasks", 0, "--episodes", episodes, "--max-steps", steps]
    orch("sweep", *flags, *plan, "--workers", 1, "--out", run)
    assert {(row["status"], row["num_steps"]) for row in rows(run)} == {("failure", steps)}
    return rows(run, "steps")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    in_env("services/policy_openvla", "-c", WRITE_OPENVLA, folder)
    in_env("services/policy_vlajepa", "-c", WRITE_LEROBOT, folder)
    return folder


@contextmanager
def served(name, checkpoint):
    """Gives the server's address, once it is ready."""
    with Servers(Progress()) as servers:
        target = policy_targets(SweepConfig(policy=name, policy_option={"checkpoint": checkpoint}))
        connection = servers.connect(target[0])
        servers.wait()
        yield connection.address


def test_openvla_conforms_and_sweeps_two_suites_with_a_checkpoint_each(tiny, tmp_path):
    run = tmp_path / "run"
    with served("openvla", tiny / "{suite}") as address:
        orch("check", address)
        steps = sweep(run, "--policy", address, suite="libero_object,libero_goal", steps=3)
    assert len(steps) == 12
    assert all("out_of_range_tokens" in json.loads(step["debug_json"]) for step in steps)
    identity = Run(run).manifest.policy_description("openvla").identity
    assert len({each.partition("=")[2] for each in identity.checkpoint.split()}) == 2


def test_vla_jepa_conforms_and_sweeps_in_chunks_of_seven(tiny, tmp_path):
    with served("vla_jepa", tiny / "vla_jepa") as address:
        orch("check", address)
        steps = sweep(tmp_path / "run", "--policy", address)
    assert [step["step"] for step in steps if step["frames"]] == [0, 7] * 2
    assert {step["action"][6] for step in steps} <= {-1, 1}


def test_a_suite_without_statistics_is_refused_before_any_episode(tiny, tmp_path):
    policy = ["--policy", "openvla", "--policy-option", f"checkpoint={tiny / 'libero_goal'}"]
    done = orch("sweep", *policy, "--suite", "libero_10", "--out", tmp_path / "run", status=2)
    assert "libero_10" in done.stderr.splitlines()[-1]
    assert not (tmp_path / "run").exists()


def lerobots_actions(checkpoint, folder):
    settings = {
        "policy.path": checkpoint,
        "policy.device": "cpu",
        "env.type": "libero",
        "env.task": "libero_object",
        "env.task_ids": [0],
        "env.episode_length": 20,
        "env.observation_height": 128,
        "env.observation_width": 128,
        "eval.n_episodes": 1,
        "eval.batch_size": 1,
        "eval.use_async_envs": "false",
        "seed": 0,
        "output_dir": folder / "lerobot",
    }
    flags = [f"--{name}={value}" for name, value in settings.items()]
    saved = folder / "theirs.npy"
    in_env("tests/envs/lerobot", "tests/models/lerobot_loop.py", saved, libero_assets(), *flags)
    return np.load(saved)


class Held(RemotePolicy, PolicyEpisode):
    """For one episode, logs what the server would do but executes the recorded actions."""

    def __init__(self, address: str, recording: Path):
        super().__init__(Connection(address))
        self.chunks = iter(np.load(recording).astype(float).reshape(-1, 5, 7))

    def start(self, start):
        self.episode = super().start(start)
        return self

    def act(self, observation):
        return Chunk(list(next(self.chunks)), {"wanted": self.episode.act(observation).actions})


def test_act_takes_the_same_20_actions_as_in_lerobots_own_loop(tiny, tmp_path):
    """Free running, a last bit of rounding flips edge pixels, which the next chunk amplifies.

    So the tight bound is on a second episode, which is held to LeRobot's trajectory.
    """
    theirs = lerobots_actions(tiny / "act", tmp_path)
    with served("vla_jepa", tiny / "act") as address:
        flags = ["--policy", f"free={address}", "--policy", f"held={__name__}:Held"]
        for option in (f"address={address}", f"recording={tmp_path / 'theirs.npy'}"):
            flags += ["--policy-option", f"held.{option}"]
        steps = sweep(tmp_path / "run", *flags, episodes=1, steps=20)
    free = [step["action"] for step in steps[:20]]
    held = np.concatenate([json.loads(step["debug_json"])["wanted"] for step in steps[20::5]])
    print("held", np.abs(theirs - held).max(), "free", np.abs(theirs - free).max())
    assert np.abs(theirs - held).max() < 1e-5
    assert np.abs(theirs - free).max() < 1e-3
    # The same place in each chunk of five: the actions do depend on what is seen.
    assert np.abs(theirs[5:] - theirs[:-5]).max() > 1e-2
