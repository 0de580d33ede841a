"""Reading a context contacts no daemon, so these need Docker's client alone."""

import subprocess

import pytest

from orch.launch.compose import _daemon_is_elsewhere

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("through", ["DOCKER_HOST", "DOCKER_CONTEXT"])
@pytest.mark.parametrize(
    ("endpoint", "elsewhere"),
    [
        ("unix:///run/docker.sock", False),
        ("tcp://localhost:2375", False),
        ("tcp://builder.invalid:2376", True),
        ("ssh://builder.invalid", True),
    ],
)
def test_another_machines_daemon_is_told_apart(through, endpoint, elsewhere, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    subprocess.run(["docker", "context", "create", "it", f"--docker=host={endpoint}"], check=True)
    monkeypatch.setenv(through, endpoint if through == "DOCKER_HOST" else "it")
    assert _daemon_is_elsewhere() is elsewhere
