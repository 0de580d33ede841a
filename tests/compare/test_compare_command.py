import csv
import json
import os
from xml.etree import ElementTree

import pytest
from scipy import stats

import orch
from tests import support
from tests.compare.runs import write_run

NASTY = "<script>alert(1)</script> | [x](y) \x1b[2J {}"
ROLLOUTS = support.SHARED / "data/rollouts"


def test_a_regression_fails_the_gate_in_every_format(tmp_path):
    run = write_run(
        tmp_path / "run", {"old": "++++++++ ++++++++", "new": "-------- ++++++++"}, name=NASTY
    )
    (summary := tmp_path / "summary.md").write_text("earlier step\n")
    done = support.orch(
        *("compare", run, "--fail-on-regression", "--junit", tmp_path / "out/junit.xml"),
        *("--html", tmp_path / "page.html", "--videos", 0),
        env=os.environ | {"GITHUB_STEP_SUMMARY": str(summary)},
        status=1,
    )
    assert "Verdict: new is worse than old." in done.stdout
    assert "\x1b" not in done.stdout
    cases = ElementTree.parse(tmp_path / "out/junit.xml").findall(".//testcase")
    assert [case.find("failure") is not None for case in cases] == [True, True, False]
    assert summary.read_text().startswith("earlier step\n# Comparison")
    assert "Gate failed" in summary.read_text()
    for text in (summary.read_text(), (tmp_path / "page.html").read_text()):
        assert "alert(1)" in text
        assert "<script>alert" not in text


@pytest.mark.parametrize(
    ("new", "flags", "status"),
    [("-" * 80, [], 0), ("+" * 80, ["--fail-on-regression"], 0), ("E" + "+" * 79, [], 3)],
    ids=["no gate", "passed", "incomplete"],
)
def test_the_exit_status(tmp_path, new, flags, status):
    runs = [
        write_run(tmp_path / name, {name: marks}) for name, marks in (("a", "+" * 80), ("b", new))
    ]
    result = json.loads(support.orch("compare", *runs, "--json", *flags, status=status).stdout)
    assert (result["schema_version"], result["candidate_successes"]) == (1, new.count("+"))


def test_other_seeds_are_bad_input(tmp_path):
    runs = [write_run(tmp_path / f"{seed}", {"p": "+"}, seed=seed) for seed in (1, 2)]
    assert "seed was 1, is now 2" in support.orch("compare", *runs, status=2).stderr


def test_the_report_of_three_policies_has_a_leaderboard(tmp_path):
    run = write_run(tmp_path / "run", {"a": "-" * 10, "b": "+" * 10, "c": "+-" * 5})
    support.orch("report", run, "--format", "markdown", "--out", tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text()
    assert "## Leaderboard" in text
    assert "Verdict: b is better than a." in text


@pytest.mark.shared
@pytest.mark.heavy
def test_real_rollouts_give_the_counts_and_p_value_that_scipy_gives(real_rollouts):
    expected = {"openvla": [], "vla_jepa": []}
    for row in csv.DictReader((ROLLOUTS / "expected.csv").read_text().splitlines()):
        expected[row["policy"]].append(row["success"] == "True")
    (neither, wins), (losses, both) = stats.contingency.crosstab(*expected.values()).count
    evidence = orch.compare(real_rollouts).evidence
    assert tuple(vars(evidence.counts).values()) == (both, losses, wins, neither)
    assert evidence.p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert evidence.verdict == "better"
