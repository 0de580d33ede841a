import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from orch.launch.processes import LocalService
from orch.plan.targets import SERVICES
from orch.progress import Progress
from orch_common.cache import cache_dir
from orch_common.errors import BadInputError
from tests import support
from tests.support import ROOT, orch_in_background, rows, wait_until

pytestmark = pytest.mark.heavy

SWEEP = ["sweep", "--suite", "libero_object", "--tasks", "0-3", "--episodes", 6, "--max-steps", 60]
# Keeps Ray on loopback, and has it report nothing.
PRIVATE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@pytest.fixture
def cluster():
    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp") as home:
        # Without this file a head node asks the cloud providers' metadata addresses where it is.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        variables = os.environ | PRIVATE | {"ORCH_CACHE": str(cache_dir())}
        variables |= {"HOME": home, "RAY_TMPDIR": home}
        command = [sys.executable, ROOT / "tests/cluster/two_nodes.py"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with psutil.Popen(command, env=variables, text=True, **pipes) as process:
            lines = (line for line in process.stdout if line.startswith("address "))
            process.address = next(lines).split()[1]
            process.variables = variables
            yield process


def simulators(cluster):
    found = [each for each in cluster.children(recursive=True) if is_simulator(each)]
    return found if len(found) == 2 else None


def is_simulator(process):
    try:
        return "orch_sim" in process.cmdline()
    except psutil.NoSuchProcess:
        return False


def test_a_cluster_that_loses_a_node_gives_one_machines_rows(cluster, tmp_path):
    alone, spread = tmp_path / "alone", tmp_path / "spread"
    support.orch(*SWEEP, "--out", alone)
    with closing(LocalService(SERVICES["scripted"], {}, Progress())) as policy:
        flags = ["--policy", policy.address, "--ray", cluster.address, "--out", spread]
        with orch_in_background(*SWEEP, *flags, env=cluster.variables) as driver:
            started = wait_until(lambda: driver.poll() is not None or simulators(cluster))
            wait_until(lambda: driver.poll() is not None or rows(spread))
            print("kill", file=cluster.stdin, flush=True)
            assert driver.poll() is None, driver.stderr.read()
            assert not any(map(is_simulator, driver.children(recursive=True)))
            assert driver.wait() == 0, driver.stderr.read()
    assert len(rows(alone)) == 24
    for table in ("episodes", "steps"):
        assert rows(spread, table) == rows(alone, table)
    wait_until(lambda: not any(map(is_simulator, started)), timeout_s=60)


def test_a_schedulers_sigterm_stops_the_driver_as_it_does_without_ray(cluster, tmp_path):
    flags = ["--sim", "tests.toy:LineSim", "--policy", "tests.cluster.test_ray:dawdle"]
    flags += ["--ray", cluster.address, "--workers", 1, "--out", tmp_path]
    with orch_in_background("sweep", *flags, env=cluster.variables) as driver:
        wait_until(lambda: driver.poll() is not None or (tmp_path / "manifest.json").exists())
        driver.terminate()
        assert driver.wait() == 3, driver.stderr.read()
    assert not rows(tmp_path)


def dawdle(seen):
    time.sleep(600)


def test_rays_word_for_starting_a_cluster_is_refused(monkeypatch):
    from orch.api import cluster

    monkeypatch.setattr(cluster.ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(BadInputError, match="joins a running cluster"):
        cluster._connect("local")
