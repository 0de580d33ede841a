"""Runs that released versions stored must open, whole, in this one."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import orch
from orch.store.schema import FORMAT_VERSION
from tests import support

EPISODE = "faulty/robosuite/0/0/7/text"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def run(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(f"format_{request.param}"), tmp_path / "run")


@pytest.mark.parametrize("table", ["episodes", "steps"])
def test_every_stored_value_is_read(run, table):
    stored = pq.read_table(run / table)
    read = getattr(orch.Run(run), table)()
    assert read.select(stored.column_names).to_pylist() == stored.to_pylist()
    assert read.num_rows == stored.num_rows > 0


def test_its_scores_stand(run):
    summary = orch.summarise(orch.Run(run))
    assert summary.complete
    assert {score.policy: score.tally.rate for score in summary.scores} == {"good": 1, "faulty": 0}


def test_it_can_be_explained_compared_queried_and_reported(run):
    assert "no_grasp" in support.orch("explain", run, "--recompute").stdout
    assert json.loads(support.orch("compare", run, "--json").stdout)["verdict"] == "cannot tell"
    assert orch.query("select count(*) n from episodes", run)["n"].to_pylist() == [4]
    support.orch("report", run, "--no-video")
    assert "lift the red cube" in (run / "report.html").read_text()


@pytest.mark.opengl
def test_its_episodes_can_still_be_drawn(run, tmp_path):
    support.orch("replay", run, EPISODE, "--size", 64, "--out", tmp_path / "a.mp4")
    assert (tmp_path / "a.mp4").stat().st_size > 1000
