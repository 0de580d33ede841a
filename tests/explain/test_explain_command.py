import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import orch
from orch.analyse import clusters
from orch.store import schema
from tests import support
from tests.explain.tabletop import Moves, Player, Tabletop, dropping, missing


def test_causes_are_listed_by_task_with_an_example(mixed_run):
    printed = support.orch("explain", mixed_run).stdout
    assert "arm on table: 4 of 6 episodes failed" in printed
    assert "3 drop_no_recover  arm/table/0/1/7/text at step" in printed
    assert "2 of 2 successes still held after settling." in printed


def test_json_has_the_counts(mixed_run):
    [breakdown] = json.loads(support.orch("explain", mixed_run, "--json").stdout)["breakdowns"]
    counts = [(each["cause"], each["count"]) for each in breakdown["causes"]]
    assert counts == [("drop_no_recover", 3), ("no_grasp", 1)]


def rewritten(run, folder, **columns):
    shutil.copytree(run, folder, dirs_exist_ok=True)
    for file in (folder / "episodes").iterdir():
        rows = [row | columns for row in pq.read_table(file).to_pylist()]
        pq.write_table(pa.Table.from_pylist(rows, schema.EPISODES), file)
    return folder


def test_recomputed_labels_equal_the_stored_ones(mixed_run):
    assert orch.explain(mixed_run, recompute=True) == orch.explain(mixed_run)


def test_labels_of_another_version_are_worked_out_again(mixed_run, tmp_path):
    old = rewritten(mixed_run, tmp_path, labeller_version=0, failure_evidence="stale", events=None)
    assert orch.explain(old) == orch.explain(mixed_run)


def test_current_labels_need_no_steps(mixed_run, tmp_path):
    shutil.rmtree(rewritten(mixed_run, tmp_path) / "steps")
    assert orch.explain(tmp_path) == orch.explain(mixed_run)


def test_a_folder_that_is_no_run_is_bad_input(tmp_path):
    assert "not a run folder" in support.orch("explain", tmp_path, status=2).stderr


@pytest.fixture(scope="module")
def varied_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("clusters")
    low_drop = Moves().to("bowl").close().to("bowl", z=0.08).open()
    fumbling = Moves().close().open().lift("bowl").open()
    player = Player(dropping(), missing(), low_drop, Moves().lift("cup").put(), fumbling)
    orch.sweep(sim=Tabletop(), policy={"arm": player}, tasks=0, episodes=5, out=out)
    return out


def members(run):
    found = orch.explain(run, cluster=True).clusters
    return sorted(sorted(int(each.split("/")[3]) for each in c.episode_ids) for c in found)


@pytest.mark.heavy
def test_clusters_join_drops_and_part_other_failures(varied_run):
    assert members(varied_run) == [[0, 2, 4], [1], [3]]


@pytest.mark.heavy
def test_rare_kinds_of_failure_join_the_nearest_cluster(varied_run, monkeypatch):
    monkeypatch.setattr(clusters, "_MAX_LINKED", 3)
    assert members(varied_run) == [[0, 2, 4], [1], [3]]


@pytest.mark.heavy
def test_the_embedding_follows_meaning_rather_than_words():
    from orch.analyse.embedding import Embedder

    drop, fall, stove = Embedder().embed(["it dropped the mug", "a cup fell", "it lit the stove"])
    assert drop @ fall > drop @ stove + 0.1
