import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import orch
from tests.support import rows


@pytest.fixture
def replay(sweep, tmp_path):
    def call(steps=(1, 0), drop=(), **settings):
        recorded = [
            {"suite": "line", "task_id": 2, "init_index": 0, "step": n, "action": [n + 0.25, 0]}
            for n in steps
        ]
        pq.write_table(pa.Table.from_pylist(recorded).drop_columns(list(drop)), tmp_path / "a")
        options = {"source": tmp_path / "a"}
        return sweep(**{"policy": "replay", "policy_option": options, "tasks": 2} | settings)

    return call


def test_the_last_action_is_held_once_the_recording_ends(replay, run):
    replay(episodes=1)
    assert [step["action"][0] for step in rows(run, "steps")] == [0.25, 1.25, 1.25, 1.25]


def test_an_episode_without_a_recording_is_an_error(replay, run):
    replay(episodes=2)
    assert "no recording of line task 2, initial state 1" in rows(run)[1]["error"]


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ({"steps": (0, 0, 1)}, "each once"),
        ({"steps": (0, 2)}, "each once"),
        ({"drop": ["init_index"]}, "lacks the columns init_index"),
    ],
)
def test_a_flawed_recording_is_refused(replay, flaw, message):
    with pytest.raises(orch.BadInputError, match=message):
        replay(**flaw)


def test_a_run_with_two_policies_is_replayed_one_at_a_time(sweep, run, tmp_path):
    sweep(policy=["a=random", "b=tests.toy:Walker"])
    again = {"policy": "a=replay", "out": tmp_path / "again"}
    with pytest.raises(orch.BadInputError, match="more than one policy"):
        sweep(policy_option={"source": run}, **again)
    sweep(policy_option={"source": run, "policy": "a"}, **again)
    assert rows(tmp_path / "again") == [row for row in rows(run) if row["policy"] == "a"]
