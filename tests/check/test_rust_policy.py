import os
import subprocess

import pytest

from orch.api.check import check_server
from orch_common.cache import cache_dir
from tests.check.servers import served
from tests.support import ORCH, ROOT, orch, rows

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def rust():
    target = cache_dir() / "cargo"
    variables = os.environ | {"CARGO_TARGET_DIR": str(target)}
    folder = ROOT / "examples/rust_policy"
    subprocess.run(["cargo", "build", "--quiet"], cwd=folder, env=variables, check=True)
    with served(target / "debug/grab") as address:
        yield address


def test_it_passes_every_check(rust):
    assert {each.outcome for each in check_server(rust).findings} == {"passed"}


def test_its_sweep_equals_that_of_the_python_example(rust, tmp_path):
    with served(ORCH, "serve", "examples/own_policy/grab.py:Grab") as python:
        policies = "--policy", rust, "--policy", python
        orch(
            "sweep",
            *policies,
            "--tasks",
            0,
            "--episodes",
            4,
            "--max-steps",
            90,
            "--out",
            tmp_path / "run",
        )
    actions = {"grab-rust": [], "Grab": []}
    for step in rows(tmp_path / "run", "steps"):
        actions[step["policy"]].append((step["init_index"], step["step"], step["action"]))
    assert sorted(actions["grab-rust"]) == sorted(actions["Grab"]) != []
