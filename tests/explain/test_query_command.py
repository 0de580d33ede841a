import csv
import json
import shutil
import signal
import threading

import pytest

import orch
from tests import support


def test_steps_join_their_episodes(mixed_run):
    sql = "select count(*) = any_value(num_steps) ok from steps join episodes using (episode_id)"
    assert orch.query(f"{sql} group by episode_id", mixed_run)["ok"].to_pylist() == [True] * 6


def test_runs_are_told_apart_whatever_their_folders_are_called(mixed_run, tmp_path):
    odd = shutil.copytree(mixed_run, tmp_path / "policy=it's [a] *")
    sql = "select run, policy, count(*) n from episodes group by all"
    found = {tuple(row.values()) for row in orch.query(sql, mixed_run, odd).to_pylist()}
    assert found == {(str(mixed_run), "arm", 6), (str(odd), "arm", 6)}


def test_steps_without_a_committed_episode_are_left_out(mixed_run, tmp_path):
    shutil.copytree(mixed_run, tmp_path / "run", ignore=lambda *_: ["episodes"])
    assert orch.query("select count(*) n from steps", tmp_path / "run").to_pylist() == [{"n": 0}]


def test_json_holds_plain_numbers(mixed_run):
    sql = "select sum(success::int) wins, 1 a, 2 a from episodes"
    printed = json.loads(support.orch("query", sql, mixed_run, "--json").stdout)
    assert printed["rows"] == [{"wins": 2, "a": 1, "a:2": 2}]


def test_csv_keeps_formulas_as_text(mixed_run):
    printed = support.orch("query", "select '=1+1' t, -1 n", mixed_run, "--csv").stdout
    assert list(csv.reader(printed.splitlines())) == [["t", "n"], ["'=1+1", "-1"]]


def test_a_long_table_is_cut_and_says_so(mixed_run):
    assert "first 200 rows" in support.orch("query", "select step from steps", mixed_run).stdout


def test_a_misspelt_column_suggests_the_right_one(mixed_run):
    with pytest.raises(orch.BadInputError, match='"success"'):
        orch.query("select sucess from episodes", mixed_run)


def test_an_error_midway_is_bad_input(mixed_run):
    with pytest.raises(orch.BadInputError, match="too far"):
        orch.query("select if(i < 3e6, i, error('too far')) from range(4e6::int) t(i)", mixed_run)


def test_ctrl_c_ends_a_query_that_would_take_hours(mixed_run):
    signal.siginterrupt(signal.SIGINT, False)  # as importing Polars does
    threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        orch.query("select sum(hash(range)) from range(1e15::bigint)", mixed_run)
