import pytest

import orch
from orch.datasets.readers import robomimic
from orch.store.shortfall import missing_episodes
from tests.datasets import builders as make


@pytest.fixture
def partial(tmp_path, monkeypatch):
    """Ctrl-C came while the third of five episodes was being read."""
    make.robomimic(tmp_path / "demo.hdf5", names=[f"demo_{n}" for n in range(5)])
    read = robomimic._read

    def interrupted(header, name):
        if name == "demo_2":
            raise KeyboardInterrupt
        return read(header, name)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(robomimic, "_read", interrupted)
        orch.ingest(tmp_path / "demo.hdf5", tmp_path / "run")
    return tmp_path / "run"


def test_episodes_are_missing_until_it_is_resumed(partial):
    assert missing_episodes(orch.Run(partial)) == 3
    orch.ingest(partial.with_name("demo.hdf5"), partial, resume=True)
    assert missing_episodes(orch.Run(partial)) == 0


def test_its_export_is_incomplete(partial, tmp_path):
    assert orch.export(partial, tmp_path / "set", cameras=[]).missing == 3
