"""Our own servers pass `orch check`."""

import pytest

from orch.api.check import check_server
from orch.launch.servers import Servers
from orch.plan.targets import Target
from orch.progress import Progress
from tests.check.servers import outcomes


@pytest.fixture(scope="module")
def addresses():
    with Servers(Progress()) as servers:
        sim = servers.connect(Target("service", "sim", options={"workers": "1"}))
        scripted = servers.connect(Target("service", "scripted"))
        servers.wait()
        yield sim.address, scripted.address


def not_passed(result):
    return outcomes(result, "failed") | outcomes(result, "skipped")


@pytest.mark.opengl
def test_the_simulator_passes_every_check(addresses):
    assert not_passed(check_server(addresses[0], timeout=600)) == {}


def test_the_scripted_policy_passes_every_check(addresses):
    assert not_passed(check_server(addresses[1], sim=addresses[0], timeout=600)) == {}
