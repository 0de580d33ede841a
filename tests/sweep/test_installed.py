"""The package as users get it: in a fresh environment, outside the checkout."""

import json
import os
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.support import ROOT


def run(*command, cwd):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(find_uv_bin(), "build", "--quiet", "--out-dir", folder, cwd=ROOT)
    return str(next(folder.glob("*.whl")))


def git_url(folder):
    return f"vla-orch @ git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.heavy)])
def test_a_fresh_install_runs_a_sweep_and_reports_on_it(tmp_path, source):
    uv, orch = find_uv_bin(), tmp_path / "env/bin/orch"
    run(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(uv, "pip", "install", "--python", "env", source(tmp_path / "dist"), cwd=tmp_path)
    result = json.loads(
        run(orch, "sweep", "--tasks", "0", "--episodes", "2", "--json", cwd=tmp_path)
    )
    [score] = result["scores"]
    assert (score["policy"], score["suite"], score["successes"]) == ("scripted", "robosuite", 2)
    run(orch, "report", result["run"], "--out", "report.html", cwd=tmp_path)
    assert "lift the red cube" in (tmp_path / "report.html").read_text()
