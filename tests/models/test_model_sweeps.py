"""The model servers on tiny checkpoints, as a user runs them."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from orch.launch.processes import LocalService
from orch.plan.targets import SERVICES
from orch.progress import Progress
from orch.store.reader import Run
from orch_common.assets import libero_assets
from tests.support import ROOT, orch, rows, wait_until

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


@pytest.fixture(scope="module")
def servers(tiny):
    """Their addresses, by name."""
    openvla, vla_jepa = (
        LocalService(SERVICES[name], {"checkpoint": str(tiny / checkpoint)}, Progress())
        for name, checkpoint in (("openvla", "{suite}"), ("vla_jepa", "vla_jepa"))
    )
    with closing(openvla), closing(vla_jepa):
        started = {"openvla": openvla, "vla_jepa": vla_jepa}
        for server in started.values():
            wait_until(Path(server.address.removeprefix("unix:")).exists)
        yield {name: server.address for name, server in started.items()}


def test_openvla_sweeps_two_suites_with_a_checkpoint_each(servers, tmp_path):
    run = tmp_path / "run"
    steps = sweep(run, "--policy", servers["openvla"], suite="libero_object,libero_goal", steps=3)
    assert len(steps) == 12
    assert all("out_of_range_tokens" in json.loads(step["debug_json"]) for step in steps)
    identity = Run(run).manifest.policy_description("openvla").identity
    assert len({each.partition("=")[2] for each in identity.checkpoint.split()}) == 2


def test_vla_jepa_sweeps_in_chunks_of_seven(servers, tmp_path):
    steps = sweep(tmp_path / "run", "--policy", servers["vla_jepa"])
    assert [step["step"] for step in steps if step["frames"]] == [0, 7] * 2
    assert {step["action"][6] for step in steps} <= {-1, 1}


@pytest.mark.parametrize("name", ["openvla", "vla_jepa"])
def test_the_server_passes_the_conformance_check(servers, name):
    orch("check", servers[name])


def test_a_suite_without_statistics_is_refused_before_any_episode(tiny, tmp_path):
    policy = ["--policy", "openvla", "--policy-option", f"checkpoint={tiny / 'libero_goal'}"]
    done = orch("sweep", *policy, "--suite", "libero_10", "--out", tmp_path / "run", status=2)
    assert "libero_10" in done.stderr.splitlines()[-1]
    assert not (tmp_path / "run").exists()


def test_act_takes_the_same_20_actions_as_in_lerobots_own_loop(tiny, tmp_path):
    settings = {
        "policy.path": tiny / "act",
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
        "output_dir": tmp_path / "lerobot",
    }
    flags = [f"--{name}={value}" for name, value in settings.items()]
    saved = tmp_path / "theirs.npy"
    in_env("tests/envs/lerobot", "tests/models/lerobot_loop.py", saved, libero_assets(), *flags)
    theirs = np.load(saved)
    policy = ["--policy", "vla_jepa", "--policy-option", f"checkpoint={tiny / 'act'}"]
    ours = [step["action"] for step in sweep(tmp_path / "run", *policy, episodes=1, steps=20)]
    assert theirs.shape == (20, 7)
    assert np.abs(theirs - ours).max() < 1e-5
    # The same place in each chunk of five: the actions do depend on what is seen.
    assert np.abs(theirs[5:] - theirs[:-5]).max() > 1e-3
