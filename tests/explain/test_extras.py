import sys

import pytest

import orch
from orch import bridges
from orch.analyse.embedding import Embedder
from orch.video import VideoWriter


@pytest.mark.parametrize(
    ("extra", "module", "use"),
    [
        ("video", "PIL", lambda folder: VideoWriter(folder / "a.mp4", 10)),
        ("cluster", "huggingface_hub", lambda folder: Embedder()),
        ("bridges", "msgpack", lambda folder: bridges.connect("openpi://127.0.0.1:1")),
    ],
)
def test_a_missing_package_names_the_extra_to_install(monkeypatch, tmp_path, extra, module, use):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(orch.SetupError, match=rf"pip install 'vla-orch\[{extra}\]'"):
        use(tmp_path)
