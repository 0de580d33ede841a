import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import orch
from tests import support

EXAMPLES = support.ROOT / "examples"


def run_with_torch(script, folder):
    """In an environment that has torch, and is lent this checkout's orch."""
    (lent := folder / "lent").mkdir()
    installed = Path(sysconfig.get_path("purelib")).glob("vla_orch-*.dist-info")
    for each in (support.ROOT / "orchestrator/orch", *installed):
        (lent / each.name).symlink_to(each)
    code = f"import runpy, sys; sys.path.append({str(lent)!r}); "
    code += f"runpy.run_path({str(script)!r}, run_name='__main__')"
    command = [sys.executable, "scripts/in_env.py", "tests/envs/sdk_torch", "-c", code, folder]
    subprocess.run(command, cwd=support.ROOT, check=True)


def saved(folder):
    return json.loads((folder / "comparison_report.json").read_text())


@pytest.mark.parametrize(
    ("config", "regressions", "improvements"),
    [
        (
            "navigation/config.json",
            {
                ("v1", "tight_dead_end", "stuck"),
                ("v1", "roomy_dead_end", "stuck"),
                ("v3", "roomy_dead_end", "unsafe_forward_action"),
            },
            0,
        ),
        ("arm/config.json", {("v3", "egg", "crushed")}, 2),
        ("welding/config.yaml", {("v3", "sheet_1.5mm", "burn_through")}, 4),
    ],
)
def test_each_config_finds_its_regression(tmp_path, config, regressions, improvements):
    support.orch("run", EXAMPLES / config, cwd=tmp_path, status=1)
    report = saved(tmp_path / "runs/latest")
    keys = ("policy_version", "scenario_name", "failure_label")
    assert {tuple(each[key] for key in keys) for each in report["regressions"]} == regressions
    assert len(report["improvements"]) == improvements


def test_the_drones_regression_is_statistical(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "drone/drone.py", tmp_path], check=True)
    v1, v3 = orch.leaderboard(tmp_path).comparisons
    assert (v1.verdict, v3.verdict, v3.deterministic) == ("worse", "worse", False)
    assert next(iter(v1.causes)) == "forbid_failure:missed_pad"
    assert next(iter(v3.causes)) == "forbid_failure:hard_landing"


@pytest.mark.heavy
def test_the_network_trained_without_dead_ends_fails_in_them(tmp_path):
    run_with_torch(EXAMPLES / "pytorch/train_and_compare.py", tmp_path)
    report = saved(tmp_path)
    assert report["policy_summary"]["all_data"]["success_rate"] >= 0.9
    assert len(report["regressions"]) >= 15
    assert all(each["scenario_name"].startswith("dead_end") for each in report["regressions"])
    assert sum(report["failure_cases"][0]["debug_info"]["probabilities"]) == pytest.approx(1)
