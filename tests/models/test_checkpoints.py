import json
import os
import subprocess
import sys

import pytest

from orch_common.checkpoints import Checkpoint
from orch_common.errors import BadInputError
from tests.datasets.hub_server import hub

FETCH = """
import json, sys
from orch_common.checkpoints import Checkpoint
checkpoint = Checkpoint.named(sys.argv[1])
files = sorted(file.name for file in checkpoint.fetch(["*.json"]).iterdir())
print(json.dumps([checkpoint.identity(), files]))
"""


def fetch(name, cache, **variables):
    env = os.environ | {"HF_HUB_CACHE": str(cache)} | variables
    return subprocess.run(
        [sys.executable, "-c", FETCH, name], env=env, capture_output=True, text=True
    )


def test_a_folder_is_known_by_its_content(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    before = Checkpoint.named(str(tmp_path)).identity()
    (tmp_path / "model.safetensors").write_text("trained further")
    assert Checkpoint.named(str(tmp_path)).identity() != before


def test_a_path_that_is_no_checkpoint_is_refused(tmp_path):
    with pytest.raises(BadInputError, match=r"holds config\.json"):
        Checkpoint.named(str(tmp_path))
    with pytest.raises(BadInputError, match="neither a folder nor owner/name"):
        Checkpoint.named(str(tmp_path / "absent"))


def test_weights_that_cannot_be_had_are_named(tmp_path):
    done = fetch(f"someone/model@{'0' * 40}", tmp_path, HF_HUB_OFFLINE="1")
    assert "SetupError: Cannot download someone/model@000" in done.stderr


def test_a_proxy_that_refuses_is_a_setup_error(tmp_path):
    with hub(tmp_path, tmp_path / "home") as server:  # it does not know CONNECT
        endpoint = server.address.replace("http:", "https:")
        route = {"HF_ENDPOINT": endpoint, "https_proxy": server.address, "no_proxy": ""}
        done = fetch(f"someone/model@{'0' * 40}", tmp_path, NO_PROXY="", **route)
    assert "SetupError: Cannot download someone/model@000" in done.stderr


@pytest.mark.heavy
def test_a_hub_checkpoint_is_pinned_announced_once_and_then_found_offline(tmp_path):
    first = fetch("distilbert/distilgpt2", tmp_path)
    assert "notice: Downloading" in first.stderr
    identity, files = json.loads(first.stdout)
    assert len(identity.partition("@")[2]) == 40
    assert "tokenizer.json" in files
    assert all(name.endswith(".json") for name in files)
    for name, offline in [(identity, "0"), (identity, "1"), ("distilbert/distilgpt2", "1")]:
        again = fetch(name, tmp_path, HF_HUB_OFFLINE=offline)
        assert again.stdout == first.stdout, again.stderr
        assert "Downloading" not in again.stderr
