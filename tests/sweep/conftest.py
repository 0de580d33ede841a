import pytest

import orch
from tests.toy import LineSim, Walker


@pytest.fixture
def run(tmp_path):
    return tmp_path / "a run é"


@pytest.fixture
def sweep(run):
    """`orch.sweep` on the toy simulator, quietly."""

    def call(**settings):
        defaults = {"sim": LineSim(), "policy": Walker(), "out": run}
        return orch.sweep(progress=orch.Progress(), **defaults | settings)

    return call
