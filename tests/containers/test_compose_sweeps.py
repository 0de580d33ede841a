import json
import os
import shlex

import pytest

from orch.launch.placement import place
from orch.plan.config import SweepConfig
from orch_common.errors import BadInputError, SetupError
from tests.containers.stack import run
from tests.support import orch, orch_in_background, rows, wait_until

# The first test also builds the images.
pytestmark = [pytest.mark.heavy, pytest.mark.timeout(1800)]

NO_DOCKER = os.environ | {"ORCH_COMPOSE_PROJECT": ""}
BRIEF = "--tasks", 0, "--episodes", 1, "--max-steps", 5


def placed(**settings):
    return place(SweepConfig.of(settings)).lines()


def test_a_libero_sweep_with_cameras_equals_the_one_without_docker(stack, tmp_path):
    sweep = shlex.split(
        "sweep --suite libero_object --tasks 0 --episodes 1 --max-steps 200 --workers 1 "
        "--policy scripted --policy random "
        "--policy-option random.cameras=agentview,wrist --policy-option random.chunk=50"
    )
    said = orch(*sweep, "--out", tmp_path / "docker").stderr
    orch(*sweep, "--out", tmp_path / "local", env=NO_DOCKER)
    assert said.count("in its container") == 2
    assert any(row["success"] for row in rows(tmp_path / "docker"))
    assert any(row["frames"] for row in rows(tmp_path / "docker", "steps"))
    # Only the same Mesa draws the same pixels, and the image's is Debian 12's.
    same_mesa = renderer(tmp_path / "docker") == renderer(tmp_path / "local")
    unequal = {} if same_mesa else {"frames": None}
    for table in ("episodes", "steps"):
        docker, local = (rows(tmp_path / name, table) for name in ("docker", "local"))
        assert [row | unequal for row in docker] == [row | unequal for row in local]


def renderer(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    return manifest["sim"]["identity"]["details"]["renderer"]


def test_a_swap_leaves_the_other_containers_running_and_is_then_scored(stack, tmp_path):
    def others():
        return [
            (each["Id"], each["State"]["StartedAt"]) for each in map(stack.inspect, ("sim", "asr"))
        ]

    before = others()
    stack.compose("up", "--detach", ORCH_POLICY="orch-example")
    orch("sweep", *BRIEF, "--out", tmp_path / "run")
    assert others() == before
    assert [row["policy"] for row in rows(tmp_path / "run")] == ["Grab"]
    assert placed(policy="scripted")[1] == "Policy: scripted, started on this machine"
    with pytest.raises(BadInputError, match="ORCH_POLICY_OPTIONS"):
        placed(policy_option="gain=2")


def test_a_sweep_survives_docker_kill_of_the_sim_and_of_the_policy(stack, tmp_path):
    sweep = "sweep", "--tasks", 0, "--episodes", 80
    orch(*sweep, "--out", tmp_path / "calm")
    killed = tmp_path / "killed"
    containers = [stack.inspect(service)["Id"] for service in ("policy", "sim")]
    with orch_in_background(*sweep, "--out", killed) as process:
        for container in containers:
            stored = len(rows(killed))
            wait_until(lambda stored=stored: len(rows(killed)) > stored)
            process.suspend()  # so that the sweep cannot end before the kill, however fast it is
            assert len(rows(killed)) < 80
            run("docker", "kill", container)
            process.resume()
            wait_until(lambda container=container: is_running(container))
        _, said = process.communicate()
    assert process.returncode == 0, said
    assert said.count("was killed") == 2
    for table in ("episodes", "steps"):
        assert rows(killed, table) == rows(tmp_path / "calm", table)


def is_running(container):
    return json.loads(run("docker", "inspect", container))[0]["State"]["Running"]


def test_a_named_policy_uses_the_slot_only_with_the_same_options(stack):
    stack.compose("up", "--detach", ORCH_POLICY_OPTIONS="noise=0.1")
    slot = f"Policy: scripted noise=0.1, in its container at {stack.address('policy')}"
    assert placed()[1] == placed(policy="scripted", policy_option="noise=0.1")[1] == slot
    assert placed(policy="scripted")[1] == "Policy: scripted, started on this machine"


def test_a_crashed_slot_is_reported_and_not_replaced_by_the_default(stack):
    stack.compose("up", "--detach", ORCH_POLICY_OPTIONS="nosie=0.1")
    wait_until(lambda: stack.inspect("policy")["State"]["Status"] == "exited")
    with pytest.raises(SetupError, match="Did you mean 'noise'"):
        placed()


def test_a_slot_stopped_on_purpose_is_left_out(stack):
    stack.compose("up", "--wait", "policy")
    stack.compose("stop", "policy")
    sim, policy = placed()
    assert "in its container" in sim
    assert policy == "Policy: scripted, started on this machine"
