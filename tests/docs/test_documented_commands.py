"""The manual's examples, taken from its pages and run in the order in which a reader meets them."""

import re
import shlex
import sys

import pytest
from click.testing import CliRunner

from orch.cli import sweep
from tests.docs.pages import blocks, commands, every_command, follow, run
from tests.support import ROOT


@pytest.fixture(scope="module")
def after_the_readme(tmp_path_factory):
    """With one episode in place of fifty, and no video."""
    folder = tmp_path_factory.mktemp("readme")
    lines = commands(blocks("README.md", "sh")[1])
    few = "--tasks 0 --episodes 1 --max-steps 140 --workers 1"
    return folder, follow(folder, lines, sweep=few, report="--no-video")


def test_the_readme_finds_a_cause_and_fails_the_gate(after_the_readme):
    folder, printed = after_the_readme
    assert re.search(r"all +1/1.*all +0/1.*drop_no_recover.*Gate failed", printed, re.DOTALL)
    assert (folder / "runs/clumsy/report.html").exists()


@pytest.mark.parametrize(
    ("page", "expected"),
    [("failures", "drop_no_recover"), ("results", "rate"), ("policies", "libero_object/0/0")],
)
def test_the_queries(after_the_readme, page, expected):
    queries = [line for line in every_command(f"docs/{page}.md") if line.startswith('orch query "')]
    lines = [re.sub(r'"[^"]*$', '" runs/good runs/clumsy', line) for line in queries]
    assert expected in follow(after_the_readme[0], lines)


@pytest.mark.opengl
def test_a_first_policy_of_ones_own(tmp_path):
    (tmp_path / "mine.py").write_text(blocks("docs/own-policy.md", "python")[0])
    lines = commands(blocks("docs/own-policy.md", "sh")[0])
    printed = follow(tmp_path, lines, sweep="--episodes 1 --max-steps 40 --workers 1")
    assert "no_grasp" in printed and "4 of 4 frames match" in printed


def test_the_sdk_example(tmp_path):
    printed = run(tmp_path, sys.executable, "-c", blocks("docs/sdk.md", "python")[0])
    assert printed.startswith("False") and "far" in printed


def test_the_config_example(tmp_path):
    (tmp_path / "sweep.yaml").write_text(*blocks("docs/sweeps.md", "yaml"))
    assert "80 episodes" in run(tmp_path, "orch", "sweep", "--config", "sweep.yaml", "--dry-run")


@pytest.mark.parametrize("page", ["policies", "scripted-policy", "speech", "speech-metrics"])
def test_the_long_sweeps_can_be_planned(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = commands(*blocks(f"docs/{page}.md", "sh"))
    sweeps = [line for line in lines if line.startswith("orch sweep") and "://" not in line]
    assert sweeps
    for line in sweeps:
        flags = shlex.split(line.replace("\\\n", ""), comments=True)[2:]
        result = CliRunner().invoke(sweep.command, [*flags, "--dry-run"], catch_exceptions=False)
        assert "episodes in all" in result.output, line


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("page", "expected"), [("sweeps", "20/20"), ("simulators", "10 of 20 episodes broke a rule")]
)
def test_every_shell_example_of_a_page(tmp_path, page, expected):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert expected in follow(tmp_path, commands(*blocks(f"docs/{page}.md", "sh")))


@pytest.mark.heavy
def test_the_python_example(tmp_path):
    printed = run(tmp_path, sys.executable, "-c", *blocks("docs/python.md", "python"))
    assert "idle 0.0" in printed and "reference 1.0" in printed


def test_the_site_builds_with_no_broken_link(tmp_path):
    run(ROOT, "mkdocs", "build", "--site-dir", tmp_path)
    assert (tmp_path / "index.html").exists()
