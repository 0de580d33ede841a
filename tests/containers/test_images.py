import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from orch.api.check import check_server
from orch.plan.targets import POLICY_SERVICES
from tests.check.servers import outcomes
from tests.containers.stack import run
from tests.support import ROOT

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(1800)]


@pytest.mark.parametrize("service", ["sim", "policy", "asr"])
def test_a_service_is_healthy_unprivileged_and_on_loopback_only(built, service):
    built.compose("up", "--wait", service)
    container = built.inspect(service)
    assert container["State"]["Health"]["Status"] == "healthy"
    assert built.compose("exec", "-T", service, "id", "-u").strip() != "0"
    published = container["NetworkSettings"]["Ports"].values()
    assert [binding["HostIp"] for port in published for binding in port] == ["127.0.0.1"]


@pytest.mark.parametrize("service", ["sim", "policy", "asr"])
def test_a_service_passes_every_check(stack, service):
    result = check_server(stack.address(service), timeout=600)
    assert outcomes(result, "failed") | outcomes(result, "skipped") == {}


def test_the_sim_image_is_under_2_gb(built):
    assert json.loads(run("docker", "image", "inspect", "orch-sim"))[0]["Size"] < 2e9


def test_an_edit_rebuilds_one_image_and_none_of_its_dependencies(built, tmp_path):
    def layers(image):
        built.build(tmp_path / "services/policy_scripted/Dockerfile", image, tmp_path)
        return json.loads(run("docker", "image", "inspect", image))[0]["RootFS"]["Layers"]

    shutil.copytree(ROOT / "services", tmp_path / "services")
    shutil.copy(ROOT / ".dockerignore", tmp_path)
    # Not the stack's image: builds side by side leave twin layers, and Docker reuses either.
    original = layers("orch-unedited")
    with (tmp_path / "services/policy_scripted/orch_scripted/policy.py").open("a") as source:
        source.write("# edited\n")
    edited = layers("orch-edited")
    run("docker", "image", "rm", "orch-edited", "orch-unedited")
    assert edited[-1] != original[-1]
    assert edited[:-2] == original[:-2]


def test_each_dockerfile_copies_only_its_own_service_and_common():
    for dockerfile in ROOT.glob("services/*/Dockerfile"):
        copied = re.findall(r"^COPY services/(\w+)/", dockerfile.read_text(), re.MULTILINE)
        assert set(copied) == {dockerfile.parent.name, "common"}


@pytest.mark.parametrize("name", POLICY_SERVICES)
def test_the_slot_builds_each_of_our_policies_and_can_have_the_gpu(built, name):
    files = "--file", "compose.yaml", "--file", "compose.gpu.yaml"
    config = built.compose(*files, "config", "--format", "json", ORCH_POLICY=name)
    services = json.loads(config)["services"]
    dockerfile = (ROOT / services["policy"]["build"]["dockerfile"]).resolve(strict=True)
    assert dockerfile.parent.name == POLICY_SERVICES[name].folder
    for service in ("sim", "policy"):
        assert services[service]["deploy"]["resources"]["reservations"]["devices"]


def test_the_documented_grpcurl_calls_work(stack):
    page = (ROOT / "docs/protocol.md").read_text()
    script = re.search(r"```sh\n(grpcurl.*?)```", page, re.DOTALL)[1]
    for service, port in (("sim", 50071), ("policy", 50072)):
        script = script.replace(f"127.0.0.1:{port}", stack.address(service))
    stack.compose("up", "--wait", "sim", "policy")
    path = f"{Path(sys.executable).parent}:{stack.variables['PATH']}"
    printed = run("bash", "-ec", script, env=stack.variables | {"PATH": path})
    for expected in ("orch.v1.Sim", "SERVING", '"scripted"', '"transitions"', "VERDICT_FAILURE"):
        assert expected in printed
