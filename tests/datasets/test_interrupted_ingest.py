import errno
import json

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import orch
from orch.cli import compare, export, ingest, query, report
from orch.datasets.readers import robomimic
from orch.store.shortfall import missing_episodes
from tests.datasets import builders as make


@pytest.fixture
def partial(tmp_path, monkeypatch):
    """Ctrl-C came while the third of five episodes was being read."""
    make.robomimic(tmp_path / "demo.hdf5", names=[f"demo_{n}" for n in range(5)])
    read = robomimic._read

    def interrupted(header, name):
        if name == "demo_2":
            raise KeyboardInterrupt
        return read(header, name)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(robomimic, "_read", interrupted)
        orch.ingest(tmp_path / "demo.hdf5", tmp_path / "run")
    return tmp_path / "run"


def test_episodes_are_missing_until_it_is_resumed(partial):
    assert missing_episodes(orch.Run(partial)) == 3
    orch.ingest(partial.with_name("demo.hdf5"), partial, resume=True)
    assert missing_episodes(orch.Run(partial)) == 0


def invoke(module, *arguments):
    return CliRunner().invoke(module.command, list(map(str, arguments)), catch_exceptions=False)


def test_its_report_says_so(partial):
    assert json.loads(invoke(report, partial, "--json").stdout)["results"]["complete"] is False
    assert "it lacks 3 of its episodes" in invoke(report, partial, "--format", "markdown").stdout


def test_a_query_says_so_beside_its_answer(partial):
    done = invoke(query, "select count(*) as n from episodes", partial, "--csv")
    assert done.stdout.split() == ["n", "2"]
    assert "it lacks 3 of its episodes" in done.stderr


def test_a_comparison_with_it_is_incomplete(partial, tmp_path):
    whole = orch.ingest(partial.with_name("demo.hdf5"), tmp_path / "whole", limit=2).path
    assert invoke(compare, whole, partial).exit_code == 3
    assert invoke(compare, whole, whole).exit_code == 0


def test_its_export_is_incomplete(partial, tmp_path):
    done = invoke(export, partial, "--out", tmp_path / "set", "--no-video", "--json")
    assert (done.exit_code, json.loads(done.stdout)["missing"]) == (3, 3)


def test_a_disk_that_fills_leaves_it_incomplete_and_says_how_to_go_on(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "full")

    source = make.robomimic(tmp_path / "demo.hdf5")
    monkeypatch.setattr(pq, "write_table", full)
    done = invoke(ingest, "--input", source, "--out", tmp_path / "run", "--json")
    assert (done.exit_code, json.loads(done.stdout)["missing"]) == (3, 1)
    assert "--resume" in done.stderr
