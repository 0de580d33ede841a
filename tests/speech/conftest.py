import pytest

import orch
from tests.speech.talkers import Obedient
from tests.toy import LineSim


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def sweep(tmp_path, own_cache):
    """A quiet sweep of the toy simulator, spoken in tones. Gives the run's folder."""

    def call(name="run", **settings):
        defaults = {"sim": LineSim(), "policy": Obedient(), "voice": "tone", "asr": "tone"}
        return orch.sweep(orch.Progress(), **defaults | settings, out=tmp_path / name).path

    return call
