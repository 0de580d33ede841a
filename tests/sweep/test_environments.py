"""Building a service's environment with the real uv, from a lock that needs no download."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from orch.launch.environments import environment, service_variables
from orch_common.errors import SetupError


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "my caché"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    (folder := tmp_path / "service").mkdir()
    (folder / "requirements.txt").touch()
    return folder


def test_two_first_sweeps_build_an_environment_once(service):
    said, both_spoke = [], threading.Barrier(2, timeout=60)

    def say(text):
        said.append(text.split()[0])
        both_spoke.wait()

    with ThreadPoolExecutor(2) as pool:
        [python] = set(pool.map(lambda _: environment(service, say), range(2)))
    assert python.exists() and sorted(said) == ["Installing", "Waiting"]


def test_with_no_network_it_says_so_and_keeps_no_half(service, tmp_path):
    (service / "requirements.txt").write_text(f"not-in-any-cache==1 --hash=sha256:{'0' * 64}")
    with pytest.raises(SetupError, match="--download-only while online"):
        environment(service, print)
    assert [each.suffix for each in (tmp_path / "my caché/envs").iterdir()] == [".lock"]


def test_a_cache_that_cannot_be_made_names_its_variable(service, tmp_path):
    (tmp_path / "my caché").touch()
    for attempt in (lambda: environment(service, print), lambda: service_variables(service)):
        with pytest.raises(SetupError, match="ORCH_CACHE"):
            attempt()
