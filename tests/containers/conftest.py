from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.containers.stack import own_stack


@pytest.fixture(scope="package")
def built():
    with own_stack() as stack:
        # Side by side, since Docker's classic builder takes one image at a time.
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(stack.compose, "build", name) for name in ("sim", "policy", "asr")]
            jobs.append(pool.submit(stack.build, "examples/own_policy/Dockerfile", "orch-example"))
        for job in jobs:
            job.result()
        stack.compose("up", "--wait")
        yield stack


@pytest.fixture
def stack(built, monkeypatch):
    """Up, with the scripted policy, and seen by `orch`."""
    monkeypatch.setenv("ORCH_COMPOSE_PROJECT", built.variables["ORCH_COMPOSE_PROJECT"])
    built.compose("up", "--detach")
    return built
