import pytest

import orch
from tests.explain.tabletop import Player, Tabletop, dropping, missing, placing


@pytest.fixture(scope="session")
def mixed_run(tmp_path_factory):
    """Six episodes of one task: two successes, three drops and a missed grasp."""
    out = tmp_path_factory.mktemp("explain") / "run"
    player = Player(placing(), dropping(), missing(), dropping(), placing(), dropping())
    orch.sweep(sim=Tabletop(), policy={"arm": player}, tasks=0, episodes=6, out=out)
    return out


@pytest.fixture
def play(tmp_path):
    """Runs moves on the tabletop, and gives the stored row."""

    def play(moves, task=0, **settings):
        settings = {"sim": Tabletop(), "policy": Player(moves), "tasks": task} | settings
        orch.sweep(out=tmp_path / "run", **settings)
        return orch.Run(tmp_path / "run").episodes().to_pylist()[0]

    return play
