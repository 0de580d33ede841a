"""Recorded OpenVLA and VLA-JEPA actions end as they do in stock LIBERO."""

import csv

import numpy as np
import pytest

from tests.support import SHARED, orch, rows

ROLLOUTS = SHARED / "data/rollouts"

pytestmark = pytest.mark.shared


def beside_stock(run):
    """For each episode: stock's row, our row, and our hand's position before action 30."""
    with (ROLLOUTS / "expected.csv").open() as file:
        stock = {key(row): row for row in csv.DictReader(file)}
    hands = {key(row): row["state"][:3] for row in rows(run, "steps") if row["step"] == 30}
    return [(stock[key(row)], row, hands[key(row)]) for row in rows(run)]


def key(row):
    return row["policy"], int(row["task_id"]), int(row["init_index"])


def agreements(episodes):
    for stock, _, hand in episodes:
        expected = [float(stock[f"hand_{axis}_step30"]) for axis in "xyz"]
        np.testing.assert_allclose(hand, expected, rtol=0, atol=1e-6)
    verdicts = sum(stock["success"] == str(ours["success"]) for stock, ours, _ in episodes)
    lengths = sum(int(stock["num_steps"]) == ours["num_steps"] for stock, ours, _ in episodes)
    return verdicts, lengths


def test_one_task_gives_stocks_verdicts_and_step_counts(tmp_path):
    """On a processor that rounds otherwise than the recording's did, a grasp may take longer."""
    policy = ["--policy", "openvla=replay", "--policy-option", f"source={ROLLOUTS}/openvla.parquet"]
    plan = ["--suite", "libero_spatial", "--tasks", 0, "--episodes", 5]
    orch("sweep", *policy, *plan, "--out", tmp_path)
    verdicts, lengths = agreements(beside_stock(tmp_path))
    assert verdicts == 5
    assert lengths >= 4


@pytest.mark.heavy
def test_all_100_episodes_give_stocks_verdicts_and_step_counts(real_rollouts):
    episodes = beside_stock(real_rollouts)
    verdicts, lengths = agreements(episodes)
    assert len(episodes) == 100
    assert verdicts >= 98
    assert lengths >= 95
