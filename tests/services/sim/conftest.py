from contextlib import closing

import pytest

from orch_sim.sim import PandaSim


def pytest_addoption(parser):
    parser.addoption("--all-tasks", action="store_true", help="not only a seeded sample of tasks")


def pytest_configure(config):
    config.addinivalue_line("markers", "tasks(every, sample): runs on `sample` of them by default")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("tasks"):
        every, sample = marker.args
        chosen = every if metafunc.config.getoption("--all-tasks", False) else sample
        metafunc.parametrize(("suite", "task_id"), chosen)


@pytest.fixture(scope="session")
def sim():
    with closing(PandaSim()) as sim:
        yield sim
