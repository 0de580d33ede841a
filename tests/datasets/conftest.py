import pytest

import orch
from orch_common.values import Image
from tests.datasets.builders import picture
from tests.toy import LineSim, Walker


class DrawnLineSim(LineSim):
    """Its picture tells the hand's position."""

    def render(self, reset, states):
        return ({"top": Image.of(picture(int(state[0])))} for state in states)


@pytest.fixture(scope="session")
def rollouts(tmp_path_factory):
    """Start k needs k + 1 steps and three are allowed, so the last of four episodes fails."""
    out = tmp_path_factory.mktemp("rollouts")
    settings = {"suite": "line", "tasks": "0", "max_steps": 3, "workers": 1}
    orch.sweep(orch.Progress(), sim=DrawnLineSim(), policy=Walker(), out=out, **settings)
    return out
