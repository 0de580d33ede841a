"""The manual's quick examples, run word for word, in the order in which a reader meets them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} example"
    return found


def run(folder, *command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("pages", "expected"),
    [(["sweeps.md", "results.md"], "rate"), (["simulators.md"], "undamped")],
)
def test_shell_examples(tmp_path, pages, expected):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for page in pages:
        for block in blocks(page, "sh"):
            output = run(tmp_path, "bash", "-ec", block)
    assert expected in output


def test_the_config_example(tmp_path):
    (tmp_path / "sweep.yaml").write_text(*blocks("sweeps.md", "yaml"))
    assert "80 episodes" in run(tmp_path, "orch", "sweep", "--config", "sweep.yaml", "--dry-run")


@pytest.mark.heavy
def test_the_python_example(tmp_path):
    printed = run(tmp_path, sys.executable, "-c", *blocks("python.md", "python"))
    assert "idle 0.0" in printed and "reference 1.0" in printed


def test_the_site_builds_with_no_broken_link(tmp_path):
    run(ROOT, "mkdocs", "build", "--site-dir", tmp_path)
    assert (tmp_path / "index.html").exists()
