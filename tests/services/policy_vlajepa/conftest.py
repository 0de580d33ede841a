import pytest

from orch_vlajepa.random_checkpoint import write_act, write_vla_jepa


@pytest.fixture(scope="session")
def tiny_vla_jepa(tmp_path_factory):
    return write_vla_jepa(tmp_path_factory.mktemp("vla_jepa"))


@pytest.fixture(scope="session")
def tiny_act(tmp_path_factory):
    return write_act(tmp_path_factory.mktemp("act"))
